-- This module brings a worker's plugins up to date with a change.
--
-- A request looks its plugins up one by one, and may pause between two. It must go on
-- finding those of the route that it matched, so tables are copied and never edited.

local PluginsIterator = require "kong.runloop.plugins_iterator"
local clone = require "table.clone"
local private = require "kong.plugins.konglet.private"
local runloop = require "kong.runloop.handler"
local store = require "kong.plugins.konglet.store"

local create_configure = private.get(PluginsIterator.new, "create_configure")
local get_plugin_config = private.get(PluginsIterator.new, "get_plugin_config")
local should_process_plugin = private.get(PluginsIterator.new, "should_process_plugin")
local GLOBAL_PHASES = private.get(PluginsIterator.new, "NON_COLLECTING_PHASES")
local GLOBAL_SCOPE = PluginsIterator.build_compound_key()

-- edited_configs returns the configs by the plugin's name and scope, which Kong calls
-- combos, and the set of the names that have changed.
local function edited_configs(live, changed)
  local configs, edited = clone(live), {}
  local function set(name, scope, config)
    if not edited[name] then
      configs[name], edited[name] = clone(configs[name] or {}), true
    end
    configs[name][scope] = config
  end

  for _, old in pairs(changed) do
    if old.name then
      set(old.name, old.scope, nil)
    end
  end
  for id in pairs(changed) do
    local row = store.select("plugins", id)
    if row and should_process_plugin(row) then
      local config = get_plugin_config(row, row.name, row.ws_id)
      set(row.name, PluginsIterator.build_compound_key(config.route_id, config.service_id, config.consumer_id), config)
    end
  end
  for name in pairs(edited) do
    configs[name] = next(configs[name]) and configs[name] or nil
  end
  return configs, edited
end

-- Kong keeps the length of each of these lists at index 0.
local function append(list, item)
  list[0] = list[0] + 1
  list[list[0]] = item
end

-- in_order returns the plugins in use, and the global ones of each phase with their configs.
local function in_order(loaded, configs)
  local used, globals = { [0] = 0 }, {}
  for _, phase in ipairs(GLOBAL_PHASES) do
    globals[phase] = { [0] = 0 }
  end
  for _, plugin in ipairs(loaded) do
    local scopes = configs[plugin.name]
    if scopes then
      append(used, plugin)
      globals[plugin.name] = scopes[GLOBAL_SCOPE]
      for _, phase in ipairs(GLOBAL_PHASES) do
        if scopes[GLOBAL_SCOPE] and plugin.handler[phase] then
          append(globals[phase], plugin)
          append(globals[phase], scopes[GLOBAL_SCOPE])
        end
      end
    end
  end
  return used, globals
end

-- Some plugins, such as prometheus, are told of all their configs whenever one changes.
local function configure(live, configs, edited)
  local all, needed = {}, false
  for _, plugin in ipairs(live.loaded) do
    needed = needed or (plugin.handler.configure and edited[plugin.name])
  end
  if not needed then
    return
  end
  for _, plugin in ipairs(live.loaded) do
    if plugin.handler.configure and configs[plugin.name] then
      all[plugin.name] = {}
      for _, config in pairs(configs[plugin.name]) do
        table.insert(all[plugin.name], config)
      end
    end
  end
  create_configure(all)(live)
end

local plugins = {}

-- prepare returns a function that switches with no pause, and one to call after the switch.
-- It returns nil if no plugin has changed.
function plugins.prepare(change)
  if next(change.plugins) == nil then
    return nil
  end
  local live, workspace = runloop.get_plugins_iterator(), kong.default_workspace
  local configs, edited = edited_configs(live.ws[workspace].combos, change.plugins)
  local used, globals = in_order(live.loaded, configs)

  local function switch()
    live.ws[workspace] = { plugins = used, combos = configs }
    live.globals = globals
    -- Kong asks this in every phase, also for a request that took its plugins before the last one went.
    live.has_plugins = live.has_plugins or used[0] > 0
  end
  return switch, function() configure(live, configs, edited) end
end

return plugins
