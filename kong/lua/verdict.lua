-- Notes which authorities have vouched for a client, for client.lua. It follows lookup.lua,
-- and has the hostnames of handshake.lua.
return function()
  local var = ngx.var
  if var.ssl_client_verify == "SUCCESS" then
    kong.ctx.shared.konglet_trust = lookup(var.server_port, var.ssl_server_name)
  end
end
