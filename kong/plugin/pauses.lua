-- A request is routed, and then takes the plugins that are live. If its worker switched in
-- between, it would meet the plugins of a config that may not have its route. Kong pauses
-- between the two in just two cases, and this module waits for the requests that do.

local mlcache = require "kong.resty.mlcache"
local private = require "kong.plugins.konglet.private"
local runloop = require "kong.runloop.handler"

local ROUTING_PHASE = ngx.config.subsystem == "http" and "access" or "preread"

-- Kong gives up on a cache's lock after 5 seconds, so a load that seems to last longer has ended in an error.
local LONGEST_LOAD_SECONDS = 6

-- loads has the time at which each such request began to load, by its context.
local loads = {}
local first_pause_ended = false

local pauses = {}

-- watch notes the first case: a request's service has certificates that are in no cache.
-- It wraps only the code for a miss, so nothing is added to a request that hits.
function pauses.watch()
  local load = private.get(mlcache.get, "run_callback")
  private.set(mlcache.get, "run_callback", function(...)
    local ctx = ngx.get_phase() == ROUTING_PHASE and ngx.ctx
    if not ctx or not ctx.route or ctx.plugins then
      return load(...)
    end
    loads[ctx] = ngx.now()
    local value, err, level = load(...)
    loads[ctx] = nil
    return value, err, level
  end)
end

local function some_request_loads()
  for ctx, since in pairs(loads) do
    if ngx.now() - since < LONGEST_LOAD_SECONDS then
      return true
    end
    loads[ctx] = nil
  end
  return false
end

-- await returns when no request is in such a pause.
function pauses.await()
  -- In the second case, a worker's first requests pause to let its balancers start, which they
  -- have by now. Taking that pause here ends it, and one more lets out whoever is in it.
  if not first_pause_ended then
    local prepare = private.get(runloop[ROUTING_PHASE].before, "balancer_prepare")
    private.get(prepare, "sleep_once_for_balancer_init")()
    ngx.sleep(0)
    first_pause_ended = true
  end
  while some_request_loads() do
    ngx.sleep(0.001)
  end
end

return pauses
