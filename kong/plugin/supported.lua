-- The plugin reaches into Kong's store, router and balancers, which are no public API.
-- These are the releases in which that code is the same as in the one that it is tested
-- on. On any other the plugin loads none of its modules, and does nothing.
local RELEASES = { ["3.9.0"] = true, ["3.9.1"] = true, ["3.9.2"] = true, ["3.9.3"] = true }

local settings = kong.configuration

return RELEASES[require("kong.meta")._VERSION] == true
  and settings.database == "off"
  and settings.role == "traditional"
  and not settings.wasm -- A filter's plugin is also kept in a state of its own.
