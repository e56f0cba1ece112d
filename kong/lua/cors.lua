-- Gives a response its CORS headers, and takes away any that the backend gave.
-- conf.origins are in lower case. conf.methods, conf.headers, conf.expose and
-- conf.max_age are header values, and conf.credentials is a boolean.
local function split(origin)
  local scheme, host, port = origin:match("^(https?)://([^/]-):?(%d*)$")
  if scheme and not origin:find(":%d+$") then
    host, port = host .. port, scheme == "https" and "443" or "80"
  end
  return scheme, host, port
end

local function allowed(origin)
  local scheme, host, port = split(origin:lower())
  for _, pattern in ipairs(conf.origins) do
    if pattern == "*" then return true end
    local s, h, p = split(pattern)
    if scheme and s == scheme and p == port then
      if h == host or h == "*" then return true end
      if h:sub(1, 1) == "*" and #host >= #h and host:sub(1 - #h) == h:sub(2) then return true end
    end
  end
end

local function put(name, value)
  name = "Access-Control-" .. name
  if value and value ~= "" then kong.response.set_header(name, value) else kong.response.clear_header(name) end
end

return function()
  local get = kong.request.get_header
  local origin = get("Origin")
  local ok = origin and allowed(origin)
  local expose = conf.expose
  if ok and expose == "*" and conf.credentials then
    -- A browser takes no wildcard with credentials.
    local names = {}
    for name in pairs(kong.response.get_headers()) do names[#names + 1] = name end
    table.sort(names)
    expose = table.concat(names, ", ")
  end
  kong.response.add_header("Vary", "Origin")
  put("Allow-Origin", ok and origin)
  put("Allow-Credentials", ok and conf.credentials and "true")
  put("Expose-Headers", ok and expose)

  local method = get("Access-Control-Request-Method")
  if ok and method and kong.request.get_method() == "OPTIONS" then
    put("Allow-Methods", conf.methods == "*" and method or conf.methods)
    put("Allow-Headers", conf.headers ~= "*" and conf.headers or conf.headers == "*" and get("Access-Control-Request-Headers"))
    put("Max-Age", conf.max_age)
  end
end
