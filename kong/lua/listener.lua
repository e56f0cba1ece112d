-- Tells the router which listener a request came to, as in "port=8000 0a1b=255 ".
-- The marks go in the Keep-Alive header, because nginx never passes that one on.
--
-- conf has listeners' hostnames. With each are its marks, one for each site that has it.
local function count(value)
  return type(value) == "table" and #value or value and 1 or 0
end

-- The most specific hostname of each site counts. The host is read as the router reads it.
local function listeners(host)
  local name, port = host:match("^([^:]*):(.*)$")
  host = (tonumber(port or "") and name or host):lower()
  local marks, seen, at = "", {}, 0
  while at do
    for site, rank in (conf[at == 0 and host or "*" .. host:sub(at)] or ""):gmatch("(%x+)(=%d+ )") do
      if not seen[site] then marks, seen[site] = marks .. site .. rank, true end
    end
    at = host:find(".", math.max(at + 1, #host - 253), true)
  end
  return marks
end

return function()
  local req = ngx.req
  req.clear_header("Keep_Alive")
  req.clear_header("Keep-Alive")
  req.set_header("Keep-Alive", "port=" .. ngx.ctx.host_port .. " " .. listeners(ngx.var.http_host or ""))
  ngx.ctx.cached_request_headers = nil

  -- The router reads only so many headers, so those that it would miss go after this one.
  local limit = kong.configuration.lua_max_req_headers or 100
  local all, total = req.get_headers(1001), 0
  for _, value in pairs(all) do total = total + count(value) end
  if total > 1000 then return kong.response.exit(431) end
  if total <= limit then return end
  local read = {}
  for name, value in pairs(req.get_headers(limit - 1)) do read[name] = count(value) end
  for name, value in pairs(all) do
    if name ~= "keep-alive" and read[name] ~= count(value) then
      req.clear_header(name)
      req.set_header(name, value)
    end
  end
end
