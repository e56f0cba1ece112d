-- This module brings a worker's router up to date with a change.

local fields = require "kong.router.fields"
local private = require "kong.plugins.konglet.private"
local runloop = require "kong.runloop.handler"
local split_by_path = require("kong.router.transform").split_routes_and_services_by_path

local SUBSYSTEM = ngx.config.subsystem
local SUBSYSTEMS = require("kong.constants").PROTOCOLS_WITH_SUBSYSTEM
local ANY_WORKSPACE = { workspace = ngx.null, show_ws_id = true }
local FLAVOR_MODULES = { expressions = "kong.router.expressions", traditional_compatible = "kong.router.compat" }

local function select_row(dao, id)
  local row, err = dao:select({ id = id }, ANY_WORKSPACE)
  assert(not err, err)
  return row
end

-- matchers_of returns the old and the new matchers of some routes, each as a route and
-- its service. Kong makes several of a route whose paths differ in length.
local function matchers_of(changed)
  local old, new, services = {}, {}, {}
  for id, old_route in pairs(changed) do
    old[#old + 1] = { route = old_route }
    local route = select_row(kong.db.routes, id)
    if route and SUBSYSTEMS[route.protocols[1]] == SUBSYSTEM then
      local service = route.service and (services[route.service.id] or assert(select_row(kong.db.services, route.service.id)))
      if service then
        services[service.id] = service
      end
      if not service or service.enabled ~= false then
        new[#new + 1] = { route = route, service = service }
      end
    end
  end
  return split_by_path(old), split_by_path(new)
end

-- A worker's first requests pause between the router and the plugins, to let the balancers
-- start. They have by now. Taking that pause here ends it, and one more lets out any
-- request that is in it, which would otherwise meet the plugins of the next config.
local function end_first_pause()
  local prepare = private((runloop[SUBSYSTEM == "http" and "access" or "preread"]).before, "balancer_prepare")
  private(prepare, "sleep_once_for_balancer_init")()
  ngx.sleep(0)
  end_first_pause = function() end
end

local function edit_live_router(old, new, expression_of)
  local live = runloop._get_updated_router()
  for _, matcher in ipairs(old) do
    local id = matcher.route.id
    live.router:remove_matcher(id)
    live.routes[id], live.services[id] = nil, nil
  end
  for _, matcher in ipairs(new) do
    local id = matcher.route.id
    local expression, priority = expression_of(matcher.route)
    assert(live.router:add_matcher(priority, id, expression))
    live.routes[id], live.services[id] = matcher.route, matcher.service
  end
  live.fields = fields.new(live.router:get_fields())
  -- A new route may win any request, so no cached match can be trusted.
  live.cache:flush_all()
  live.cache_neg:flush_all()
end

local router = {}

-- switch does not pause once it has begun to change what requests see.
function router.switch(change)
  local changed, module = change.routes[SUBSYSTEM], FLAVOR_MODULES[kong.configuration.router_flavor]
  if next(changed) == nil then
    return
  end
  end_first_pause()
  if module then
    local old, new = matchers_of(changed)
    edit_live_router(old, new, private(require(module).new, "get_exp_and_priority"))
  else
    -- The traditional router cannot be edited. Kong builds another beside the live one.
    assert(runloop.build_router())
  end
end

return router
