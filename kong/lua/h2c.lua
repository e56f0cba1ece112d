-- Gives an HTTP/2 backend the path and the query that Kong has made for it, behind conf.prefix. nginx
-- would send the client's own, with no rewrite and with dot segments that the router has not seen.
return function()
  local var = ngx.var
  local path = var.upstream_uri
  if conf.prefix ~= "" then
    local bare = path == "/" and kong.request.get_raw_path():sub(-1) ~= "/"
    path = bare and conf.prefix or (conf.prefix:gsub("/$", "") .. path)
  end
  -- Once any plugin has touched the URI, nginx sends this as a real slash, which could pass a guard.
  if path:find("%%2[Ff]") then return kong.response.exit(400, { message = "An escaped slash cannot be passed on here" }) end
  var.upstream_uri = path -- A mirror reads it.
  local query = var.args or ""
  if path .. (query == "" and "" or "?" .. query) == var.request_uri then return end
  ngx.req.set_uri_args(query) -- A plugin may have changed only the variable.
  -- nginx takes a path decoded.
  ngx.req.set_uri((path:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)), false, true)
end
