-- Sends copies of a request from timers, so that nothing which a mirror does reaches the client.
-- conf lists the mirrors, each with the ID of its upstream, the part of the requests that it
-- gets, and tls if it takes that. conf.bodies says that Kong waits for a request's body anyway.
--
-- A copy is dropped where it would pass one of these limits, which are for each worker.
local MAX_BODY, MAX_BYTES, MAX_COPIES, MAX_COPIES_EACH, SECONDS = 2^20, 2^25, 128, 32, 5

-- All of a worker's snippets have the same kong table.
kong.konglet_copies = kong.konglet_copies or { all = 0, bytes = 0 }
local flying = kong.konglet_copies

-- The pods are read from Kong's store, so that one which comes or goes changes no plugin.
local function pod_of(mirror)
  if ngx.now() > (mirror.read or 0) + 1 then
    local pods = {}
    mirror.read = ngx.now()
    for _, target in ipairs(kong.db.targets:select_by_upstream_raw({ id = mirror.id }) or {}) do
      if target.weight > 0 then pods[#pods + 1] = target.target end
    end
    mirror.pods = pods
  end
  local pods = mirror.pods or {}
  return pods[math.random(math.max(#pods, 1))]
end

local function send(socket, mirror, copy)
  local host, port = (pod_of(mirror) or ""):match("^(.+):(%d+)$")
  local deadline = ngx.now() + SECONDS
  local function in_time()
    local left = deadline - ngx.now()
    return left > 0.001 and (socket:settimeout(left * 1000) or true)
  end
  if not (host and in_time() and socket:connect(host, tonumber(port))) then return end
  if mirror.tls and not (in_time() and socket:sslhandshake(false, copy.host:match("^[^:]*"))) then return end
  for at = 1, #copy.text, 2^16 do
    if not (in_time() and socket:send(copy.text:sub(at, at + 2^16 - 1))) then return end
  end
  -- To hang up before the answer ends could cancel the mirror's work.
  while in_time() and socket:receiveany(2^16) do end
end

local function count(mirror, copy, n)
  local each = (flying[mirror.id] or 0) + n
  flying[mirror.id], flying.all, flying.bytes = each > 0 and each or nil, flying.all + n, flying.bytes + n * #copy.text
end

local function fly(premature, mirror, copy)
  local socket = ngx.socket.tcp()
  if not premature then pcall(send, socket, mirror, copy) end
  count(mirror, copy, -1)
  socket:close()
end

-- Returns the request's body, or nil if it cannot be had.
local function read_body(headers, connection)
  local length = tonumber(ngx.var.content_length)
  local open_ended = headers["transfer-encoding"] or (not length and ngx.req.http_version() >= 2)
  if not open_ended and (length or 0) == 0 then return "" end
  if not conf.bodies then
    local method = ngx.req.get_method()
    return not length and (method == "GET" or method == "HEAD") and "" or nil
  end
  -- Kong is about to remove the headers that Connection names. nginx would then send a body that
  -- is already read with no length, and the backend would take it for a further request.
  if connection:find("content%-length") or connection:find("transfer%-encoding") or (length or 0) > MAX_BODY then return end
  local body = kong.request.get_raw_body(MAX_BODY)
  return body and #body <= MAX_BODY and body or nil
end

-- Returns the request as a backend would get it, or nil if its body cannot be had.
local function copy_request()
  local var, headers = ngx.var, ngx.req.get_headers(0)
  local connection = headers.connection or ""
  connection = (type(connection) == "table" and table.concat(connection, ",") or connection):lower()
  local body = read_body(headers, connection)
  if not body then return end
  local dropped = " connection keep-alive te upgrade expect transfer-encoding proxy proxy-connection x-kong-request-id"
  for name in (connection .. dropped):gmatch("[^,%s]+") do headers[name] = nil end
  for name in ("for proto host port path prefix"):gmatch("%l+") do
    headers["x-forwarded-" .. name] = var["upstream_x_forwarded_" .. name]
  end
  local host = var.upstream_host ~= "" and var.upstream_host or var.host
  headers.host, headers["x-real-ip"], headers["content-length"], headers.connection = host, var.remote_addr, #body, "close"

  local lines = { ngx.req.get_method() .. " " .. var.upstream_uri .. var.is_args .. (var.args or "") .. " HTTP/1.1" }
  for name, values in pairs(headers) do
    for _, value in ipairs(type(values) == "table" and values or { values }) do
      if value ~= "" then lines[#lines + 1] = name .. ": " .. value end
    end
  end
  return { host = host, text = table.concat(lines, "\r\n") .. "\r\n\r\n" .. body }
end

local function mirror_request()
  local copy
  local function has_room(mirror, bytes)
    return flying.all < MAX_COPIES and (flying[mirror.id] or 0) < MAX_COPIES_EACH and flying.bytes + bytes <= MAX_BYTES
  end
  for _, mirror in ipairs(conf) do
    if math.random() < mirror.part and has_room(mirror, 0) then
      copy = copy or copy_request()
      if not copy then return end
      if has_room(mirror, #copy.text) and ngx.timer.at(0, fly, mirror, copy) then count(mirror, copy, 1) end
    end
  end
end

return function() pcall(mirror_request) end
