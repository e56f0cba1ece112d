-- Answers with a redirect of code conf.status.
-- conf.scheme, conf.host, conf.port and conf.path replace the request's, if set.
-- With conf.strip, conf.path replaces only that many bytes of the path.
-- conf.listeners gives the port when neither a port nor a scheme is set.
local function escape(c)
  return string.format("%%%02X", c:byte())
end

return function()
  local request = kong.request
  local scheme = conf.scheme or request.get_scheme()
  local port = conf.port
  for _, l in ipairs(conf.listeners or {}) do
    if l.scheme == scheme and (not port or l.own == request.get_port()) then port = l.port end
  end
  local authority = conf.host or request.get_host()
  if port and port ~= (scheme == "https" and 443 or 80) then authority = authority .. ":" .. port end

  local path = conf.path or request.get_raw_path()
  if conf.strip then
    -- The prefix was matched on the decoded path, so the rest is escaped again.
    path = path .. request.get_path():sub(conf.strip + 1):gsub("[^%w%-._~/%%:@!$&'()*+,;=%[%]]", escape)
  end
  if path == "" then path = "/" end
  local query = request.get_raw_query()
  if query ~= "" then path = path .. "?" .. query end
  return kong.response.exit(conf.status, "", { Location = scheme .. "://" .. authority .. path })
end
