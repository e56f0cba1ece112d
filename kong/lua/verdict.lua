-- Notes which authorities have vouched for a client, for client.lua. It follows follow.lua. There
-- are none if the connection's listener, or a more specific one, may have changed since its handshake.
local ROUNDING = 0.002

return function()
  local var = ngx.var
  if var.ssl_client_verify ~= "SUCCESS" then return end
  follow()
  local began = ngx.now() - tonumber(var.connection_time) - ROUNDING
  local stale = seen.forgotten >= began
  local value = lookup(var.server_port, var.ssl_server_name, function(hostname)
    stale = stale or (seen.changed[hostname] or 0) >= began
  end)
  if value and not stale then kong.ctx.shared.konglet_trust = value:match("^%S+") end
end
