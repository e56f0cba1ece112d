-- Answers 421 where the Host header belongs to another listener than the connection does, so
-- that the client opens a new one. It follows lookup.lua, and only the hostnames count.
return function()
  local var = ngx.var
  local name, host = var.ssl_server_name, var.host
  if not name or name == host then return end
  local _, connected = lookup(var.server_port, name)
  local _, asked = lookup(var.server_port, host)
  if connected and asked and connected ~= asked then
    return kong.response.exit(421, { message = "The connection is for another host" })
  end
end
