-- Changes a request on its way to the backend.
-- conf.remove lists header names; conf.set and conf.add list {name, value}.
-- conf.path, unless empty, lists the new path's texts and captured groups' numbers.

-- Kong sends these headers from variables, whatever the request holds.
local forwarded = { ["for"] = true, proto = true, host = true, port = true, path = true, prefix = true }
local function variable(name)
  local rest = name:lower():match("^x%-forwarded%-(%l+)$")
  return forwarded[rest] and "upstream_x_forwarded_" .. rest
end

return function()
  local request = kong.service.request
  for _, name in ipairs(conf.remove) do
    local var = variable(name)
    if var then ngx.var[var] = "" else request.clear_header(name) end
  end
  for _, h in ipairs(conf.set) do
    local var = variable(h[1])
    if var then ngx.var[var] = h[2] else request.set_header(h[1], h[2]) end
  end
  for _, h in ipairs(conf.add) do
    local var = variable(h[1])
    if var then
      local old = ngx.var[var] or ""
      ngx.var[var] = old == "" and h[2] or old .. ", " .. h[2]
    else
      request.add_header(h[1], h[2])
    end
  end

  if #conf.path > 0 then
    local path = ""
    for _, piece in ipairs(conf.path) do
      if type(piece) == "number" then
        piece = (ngx.ctx.router_matches.uri_captures or {})[piece] or ""
      end
      path = path .. piece
    end
    request.set_path(path:sub(1, 1) == "/" and path or "/" .. path)
  end
end
