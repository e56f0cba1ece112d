-- Answers 421 where a request belongs to another listener than its connection does, so that the
-- client opens a new one. It follows lookup.lua, and only the hostnames count.
return function()
  local var = ngx.var
  local name = var.ssl_server_name
  -- The router goes by this header, even if the request's target names another host.
  local host = (var.http_host or ""):lower():gsub("%.?:%d*$", ""):gsub("%.$", "")
  if not name or name == host or host == "" then return end
  local _, connected = lookup(var.server_port, name)
  local _, asked = lookup(var.server_port, host)
  if connected and asked and connected ~= asked then
    return kong.response.exit(421, { message = "The connection is for another host" })
  end
end
