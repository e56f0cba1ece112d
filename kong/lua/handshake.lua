-- Asks a client for its certificate, and has it verified. It follows lookup.lua, and each hostname's
-- value is a key to conf.authorities, which are PEM, or is empty. The handshake succeeds either way:
-- client.lua turns requests away. An error here would end every handshake, so none gets out.
local MAX_INTERMEDIATES, MAX_TABLES = 8, 16
local parsed = {}

-- Nothing that is set here reaches a connection's requests. So for verdict.lua the worker keeps
-- the last few tables that handshakes have gone by, each with the time of its last use.
local function remember()
  kong.konglet_tables = kong.konglet_tables or { forgotten = 0 }
  local tables = kong.konglet_tables
  if #tables == 0 or tables[#tables].id ~= conf.id then
    tables[#tables + 1] = { id = conf.id, lookup = lookup }
  end
  if #tables > MAX_TABLES then tables.forgotten = table.remove(tables, 1).used end
  tables[#tables].used = ngx.now()
end

local function ask()
  local ssl = require("ngx.ssl")
  local trust = lookup(ssl.server_port() or 0, (ssl.server_name()))
  local authorities = conf.authorities[trust or ""]
  -- A resumed session would bring its verdict to a listener that has other authorities.
  if not authorities or not kong.client.tls.disable_session_reuse() then return end
  remember()
  parsed[trust] = parsed[trust] or ssl.parse_pem_cert(authorities)
  if parsed[trust] then ssl.verify_client(parsed[trust], MAX_INTERMEDIATES) end
end

return function() pcall(ask) end
