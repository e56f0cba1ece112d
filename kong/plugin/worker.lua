-- This module keeps one worker current. All of it but start runs on the worker's queue of
-- events, as Kong's own reload does, so no two steps overlap.

local balancers = require "kong.plugins.konglet.balancers"
local barrier = require "kong.plugins.konglet.barrier"
local caches = require "kong.plugins.konglet.caches"
local pauses = require "kong.plugins.konglet.pauses"
local plugins = require "kong.plugins.konglet.plugins"
local router = require "kong.plugins.konglet.router"
local runloop = require "kong.runloop.handler"
local store = require "kong.plugins.konglet.store"

-- served is the hash of the config that this worker serves, or nil if that is not known.
local served

local function serve(hash)
  served = hash
  barrier.report(hash)
end

-- apply does whatever can pause first, and then switches with no pause. So a request
-- meets the routes, plugins and balancers of one config, and never a mix of two.
local function apply(change)
  local switch_balancers = balancers.prepare(change)
  local switch_plugins, configure_plugins = plugins.prepare(change)
  local switch_router = router.prepare(change)
  if switch_router or switch_plugins then
    pauses.await()
  end
  -- Otherwise some of what was read is of another config, and may lack a guard.
  assert(store.hash() == change.to, "the store has changed meanwhile")

  if switch_router then
    switch_router()
  end
  if switch_plugins then
    switch_plugins()
  end
  switch_balancers()
  caches.sweep(change)
  if configure_plugins then
    configure_plugins()
  end
end

-- reach is asked for a state, as barrier.lua has them. A worker that is not at the start of
-- the last change has a whole config coming, and waits for that.
local function reach(state)
  if ngx.worker.exiting() or not served then
    return
  end
  local change = store.last_change()
  if change and served == change.from and served ~= change.to then
    local ok, err = pcall(apply, change)
    served = ok and change.to or nil
    if not ok then
      kong.log.err("cannot apply a delta, so the whole config is needed: ", err)
      store.disown(change.to)
    end
  end
  if change and served == change.to and state == served .. barrier.SWEPT then
    caches.sweep(change)
    barrier.report(state)
  else
    barrier.report(served)
  end
end

-- Kong calls this before its own reload, because it listens to the whole source. The
-- event that it posts comes after that reload.
local function before_reload(_, event)
  if event == "reconfigure" then
    serve(nil)
    local reload = { hash = store.hash(), old_plugins = runloop.get_plugins_iterator() }
    assert(kong.worker_events.post_local("konglet", "reloaded", reload))
  end
end

-- Kong does not say whether a reload worked, but replacing the plugins is its last step.
local function after_reload(reload)
  if runloop.get_plugins_iterator() ~= reload.old_plugins then
    serve(reload.hash)
  elseif not ngx.worker.exiting() then
    store.disown(reload.hash)
  end
end

-- The worker that stored a change may have died before it told the others.
local function look_for_change(premature)
  if not premature and served and served ~= store.hash() then
    kong.worker_events.post_local("konglet", "reach")
  end
end

local worker = {}

-- start runs after Kong has built this worker's router and plugins from the store. A
-- delta may have been stored halfway through that, so they are built once more, now that
-- this worker's state holds further deltas back.
function worker.start()
  serve(nil)
  local hash, change = store.hash(), store.last_change()
  while change do
    local built = runloop.build_plugins_iterator("init") and runloop.build_router()
    if store.hash() == hash then
      assert(built, "cannot build the router and the plugins")
      caches.sweep(change)
      break
    end
    hash, change = store.hash(), store.last_change()
  end
  serve(hash)

  pauses.watch()
  kong.worker_events.register(before_reload, "declarative")
  kong.worker_events.register(after_reload, "konglet", "reloaded")
  kong.worker_events.register(reach, "konglet", "reach")
  assert(ngx.timer.every(1, look_for_change))
end

return worker
