-- This module brings a worker's router up to date with a change.

local fields = require "kong.router.fields"
local private = require "kong.plugins.konglet.private"
local runloop = require "kong.runloop.handler"
local split_by_path = require("kong.router.transform").split_routes_and_services_by_path
local store = require "kong.plugins.konglet.store"

local SUBSYSTEM = ngx.config.subsystem
local SUBSYSTEMS = require("kong.constants").PROTOCOLS_WITH_SUBSYSTEM
local FLAVOR_MODULES = { expressions = "kong.router.expressions", traditional_compatible = "kong.router.compat" }

-- matchers_of returns the old and the new matchers of some routes, each as a route and
-- its service. Kong makes several of a route whose paths differ in length.
local function matchers_of(changed)
  local old, new, services = {}, {}, {}
  for id, old_route in pairs(changed) do
    old[#old + 1] = { route = old_route }
    local route = store.select("routes", id)
    if route and SUBSYSTEMS[route.protocols[1]] == SUBSYSTEM then
      local service = route.service and (services[route.service.id] or assert(store.select("services", route.service.id)))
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
end

local router = {}

-- prepare returns a function that switches with no pause, or nil if no route has changed.
function router.prepare(change)
  local changed, module = change.routes[SUBSYSTEM], FLAVOR_MODULES[kong.configuration.router_flavor]
  if next(changed) == nil then
    return nil
  end
  local old, new, rebuilt
  if module then
    old, new = matchers_of(changed)
  else
    rebuilt = assert(private.get(runloop.build_router, "new_router")()) -- The traditional router cannot be edited.
  end

  return function()
    if rebuilt then
      runloop._set_router(rebuilt)
    else
      edit_live_router(old, new, private.get(require(module).new, "get_exp_and_priority"))
    end
    -- A new route may win any request, so no cached match can be trusted.
    private.get(runloop.build_router, "ROUTER_CACHE"):flush_all()
    private.get(runloop.build_router, "ROUTER_CACHE_NEG"):flush_all()
  end
end

return router
