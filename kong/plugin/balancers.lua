-- This module brings a worker's balancers up to date with a change. It builds only those
-- whose upstream or targets have changed. Their targets' health is in shared memory, and lasts.

local balancers = require "kong.runloop.balancer.balancers"
local constants = require "kong.constants"
local healthcheckers = require "kong.runloop.balancer.healthcheckers"
local private = require "kong.plugins.konglet.private"
local store = require "kong.plugins.konglet.store"
local targets = require "kong.runloop.balancer.targets"
local upstreams = require "kong.runloop.balancer.upstreams"

local ANY_WORKSPACE = { workspace = ngx.null, show_ws_id = true }

-- A deleted upstream is kept this long for the requests that were routed to it, and are
-- still in their plugins.
local LINGER_SECONDS = 10

-- Kong notes when to look up each target again, even an address, and never drops the note.
local function stop_lookups(balancer)
  local renewals = private(targets.on_target_event, "renewal_heap")
  for _, target in ipairs(balancer.targets) do
    renewals:remove(balancer.upstream_id .. ":" .. target.target)
  end
end

local function forget_name(name, id)
  local by_name, key = private(upstreams.setUpstream_by_name, "upstream_by_name"), kong.default_workspace .. ":" .. name
  if by_name[key] and by_name[key].id == id then
    by_name[key] = nil
  end
end

local function drop(premature, deleted)
  for id, name in pairs(premature and {} or deleted) do
    if not store.row("upstreams", id) then
      balancers.set_balancer(id, nil)
      targets.clean_targets_cache({ id = id })
      forget_name(name, id)
    end
  end
end

-- build returns a new balancer, and leaves the old one in use.
local function build(upstream)
  -- Kong would hand over one that is being built already, perhaps from the old targets.
  local building = private(balancers.create_balancer, "creating")
  while building[upstream.id] do
    ngx.sleep(0.001)
  end
  local old = balancers.get_balancer_by_id(upstream.id)
  if old then
    stop_lookups(old)
  end
  local new = assert(balancers.create_balancer(upstream, true))
  balancers.set_balancer(upstream.id, old or new)
  return new
end

-- prepare returns a function that switches with no pause.
local function prepare(change)
  local built, deleted = {}, {}
  for id, was in pairs(change.upstreams) do
    local upstream, err = kong.db.upstreams:select({ id = id }, ANY_WORKSPACE)
    assert(not err, err)
    if upstream then
      built[id] = build(upstream)
    else
      deleted[id] = was.name
      local old = balancers.get_balancer_by_id(id)
      if old then
        stop_lookups(old)
        healthcheckers.stop_healthchecker(old, constants.CLEAR_HEALTH_STATUS_DELAY)
      end
    end
    if upstream and was.name and was.name ~= upstream.name then
      forget_name(was.name, id)
    end
  end
  if next(deleted) then
    assert(ngx.timer.at(LINGER_SECONDS, drop, deleted))
  end

  return function()
    for id, balancer in pairs(built) do
      balancers.set_balancer(id, balancer)
    end
  end
end

return { prepare = prepare }
