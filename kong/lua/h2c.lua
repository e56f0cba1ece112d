-- Gives an HTTP/2 backend the path that Kong has made for it, behind conf.prefix. nginx would
-- send the client's own, with no rewrite and with dot segments that the router has not seen.
return function()
  local path, raw = ngx.var.upstream_uri, kong.request.get_raw_path()
  if conf.prefix ~= "" then
    path = (path == "/" and raw:sub(-1) ~= "/") and conf.prefix or conf.prefix:gsub("/$", "") .. path
  end
  local decoded = path:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
  if path == raw and decoded == ngx.var.uri then return end
  -- nginx takes a path decoded, and would then send this as a real slash.
  if path:find("%%2[Ff]") then return kong.response.exit(400, { message = "An escaped slash cannot be passed on here" }) end
  ngx.req.set_uri(decoded, false, true)
end
