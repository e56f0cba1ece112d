-- Ends the connection of a client that has no valid certificate. conf has, as keys, all that lets
-- a request in: the authorities that verdict.lua may have noted, the ports and the "host NAME" of
-- the route's listeners that check nobody, and "plain" if it has an HTTP listener.
return function()
  local var = ngx.var
  if conf[kong.ctx.shared.konglet_trust or ""] or conf[var.https == "on" and var.server_port or "plain"] then return end
  local host = (var.http_host or ""):lower():gsub(":%d+$", "") -- The router goes by this header.
  if conf["host " .. host] then return end
  return ngx.exit(444)
end
