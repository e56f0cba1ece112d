-- The konglet plugin applies a delta to a DB-less Kong: see docs/kong.md. It is never
-- attached to anything and has no handler for any phase of a request.

local supported = require "kong.plugins.konglet.supported"

local konglet = {
  -- Konglet sends deltas only to the version that it carries itself.
  VERSION = supported and "1.0.0" or "1.0.0-unsupported",
  PRIORITY = 0,
}

function konglet.init_worker()
  if supported then
    require("kong.plugins.konglet.worker").start()
  end
end

return konglet
