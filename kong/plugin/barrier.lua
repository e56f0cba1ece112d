-- This module waits for the workers. Each one keeps its state in shared memory: the hash
-- of the config that it serves, and a suffix once it has swept its caches again.
--
-- HTTP and streams have a Lua VM, shared memory and events each, in the same processes.
-- The Admin API is on the HTTP side, and reaches the other by Kong's socket for that.

local signal = require "resty.signal"
local store = require "kong.plugins.konglet.store"

local shm = ngx.shared.kong

-- SETTLED_KEY has the hash that both sides were last seen to serve.
local SETTLED_KEY = "konglet:settled"

-- An event is lost if the worker that relays them dies, so a wait starts over this often.
local ROUND_SECONDS = 1

local barrier = { SWEPT = " swept" }

-- report publishes this worker's state, which is nil while it loads a whole config.
function barrier.report(state)
  -- After `kong reload`, the worker's number belongs to its successor.
  if not ngx.worker.exiting() then
    shm:set("konglet:worker:" .. ngx.worker.id(), state or "", 0, ngx.worker.pid())
  end
  if not state then
    shm:delete(SETTLED_KEY)
  end
end

-- A dead worker's state does not count, since its successor may be reading the store.
local function all_reached(state)
  for id = 0, ngx.worker.count() - 1 do
    local reported, pid = shm:get("konglet:worker:" .. id)
    if not reported or reported:sub(1, #state) ~= state or not signal.kill(pid, "NONE") then
      return false
    end
  end
  return true
end

local function ask_workers(state)
  assert(kong.worker_events.post("konglet", "reach", state))
end

local function round(state)
  local stop, pause = ngx.now() + ROUND_SECONDS, 0.001
  while not all_reached(state) do
    if ngx.now() > stop then
      return false
    end
    ngx.sleep(pause)
    pause = math.min(pause * 1.2, 0.01)
  end
  return true
end

function barrier.answer_for_streams(state)
  ask_workers(state)
  return round(state) and "reached" or "not yet"
end

local function streams_reach(state)
  return #kong.configuration.stream_listeners == 0
    or require("kong.tools.stream_api").request("konglet", state) == "reached"
end

local function await(hash, state, deadline)
  while store.hash() == hash do
    ask_workers(state)
    local streams = streams_reach(state)
    if round(state) and streams then
      shm:set(SETTLED_KEY, hash)
      return true
    elseif ngx.now() > deadline then
      return nil, "some worker does not serve the config"
    end
    ngx.sleep(0.05) -- The socket for streams may have failed at once.
  end
  return nil, "Kong holds another config"
end

-- await_served returns true once Kong holds a config and every worker serves it.
function barrier.await_served(hash, deadline)
  if shm:get(SETTLED_KEY) == hash and store.hash() == hash and all_reached(hash) then
    return true
  end
  return await(hash, hash, deadline)
end

-- await_change returns true once every worker serves a change that has been stored.
--
-- A worker that read a credential just before the change may put it into the shared
-- cache just after another has taken it out, and that other may then copy it. Once all
-- workers have taken it out, none can bring it back, so a second sweep is the last.
function barrier.await_change(change, deadline)
  local ok, err = await(change.to, change.to, deadline)
  if ok and change.cache_keys then
    return await(change.to, change.to .. barrier.SWEPT, deadline)
  end
  return ok, err
end

return barrier
