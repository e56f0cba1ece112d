-- Turns away a client that has no valid certificate. conf has, as keys, all that lets a request
-- in: the authorities that verdict.lua may have noted, the ports and the "host NAME" of the
-- route's listeners that check nobody, and "plain" if it has an HTTP listener.
return function()
  local var = ngx.var
  if conf[var.https == "on" and var.server_port or "plain"] then return end
  -- A target that names another host than the header would be routed by one and forwarded as the other.
  local host = (var.http_host or var.host):lower():gsub("%.?:%d*$", ""):gsub("%.$", "")
  if host == var.host and (conf[kong.ctx.shared.konglet_trust or ""] or conf["host " .. host]) then return end
  -- On HTTP/2, nginx would end only the stream, which some clients try again without pause.
  if ngx.req.http_version() >= 2 then return kong.response.exit(403, { message = "A valid client certificate is required" }) end
  return ngx.exit(444)
end
