-- Gives an HTTP/2 backend the path and the query that Kong has made for it, behind conf.prefix. nginx
-- would send the client's own, with no rewrite and with dot segments that the router has not seen.
-- conf.touched says that a plugin may have set the URI, after which nginx never sends the client's.
local function unescape(hex) return string.char(tonumber(hex, 16)) end

-- nginx takes a path decoded, and does not escape these again. The backend could then see a path
-- that belongs to a guarded route. An escaped slash is refused whatever the plugins.
local function loses_escapes(path, decodes)
  for hex in path:gmatch("%%(%x%x)") do
    if unescape(hex):find(decodes and "[!$&'()*+,/:;=@%[%]]" or "/") then return true end
  end
end

return function()
  local var = ngx.var
  local path, query = var.upstream_uri, var.args or ""
  if conf.prefix ~= "" then
    local bare = path == "/" and kong.request.get_raw_path():sub(-1) ~= "/"
    path = bare and conf.prefix or (conf.prefix:gsub("/$", "") .. path)
  end
  local changed = path .. (query == "" and "" or "?" .. query) ~= var.request_uri
  if loses_escapes(path, changed or conf.touched) then
    return kong.response.exit(400, { message = "The path has an escape that cannot be passed on here" })
  end
  var.upstream_uri = path -- A mirror reads it.
  if changed then
    ngx.req.set_uri_args(query) -- A plugin may have changed only the variable.
    ngx.req.set_uri((path:gsub("%%(%x%x)", unescape)), false, true)
  end
end
