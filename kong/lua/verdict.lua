-- Notes which authorities have vouched for a client, for client.lua. They are those that handshake.lua
-- asked for, by a table that may have been replaced since. So all the tables that have been in use
-- since the connection began must agree on them.
local ROUNDING = 0.002

return function()
  local var, tables = ngx.var, kong.konglet_tables
  if var.ssl_client_verify ~= "SUCCESS" or not tables then return end
  local began = ngx.now() - tonumber(var.connection_time) - ROUNDING
  if began <= tables.forgotten then return end
  local trust
  for _, table in ipairs(tables) do
    if table.used >= began then
      local asked = table.lookup(var.server_port, var.ssl_server_name) or ""
      if trust and trust ~= asked then return end
      trust = asked
    end
  end
  kong.ctx.shared.konglet_trust = trust
end
