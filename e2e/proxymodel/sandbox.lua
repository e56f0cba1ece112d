-- Runs a config's snippets and templates with the globals of Kong's default
-- sandbox. Every use of `kong` or `ngx` is a question to the Go side.
--
-- Lines come in as Lua literals and go out as JSON, in which each byte of a
-- string is one code point.

local function encode(value)
  local kind = type(value)
  if kind == "string" then
    return '"' .. value:gsub("[^%w ]", function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
  elseif kind == "number" or kind == "boolean" then
    return tostring(value)
  elseif kind ~= "table" then
    assert(value == nil, "the model cannot carry a " .. kind)
    return "null"
  end
  local items, isList = {}, #value > 0
  for key, item in pairs(value) do
    assert(type(key) == (isList and "number" or "string"), "the model cannot carry a mixed table")
    items[isList and key or #items + 1] = (isList and "" or encode(key) .. ":") .. encode(item)
  end
  return (isList and "[%s]" or "{%s}"):format(table.concat(items, ","))
end

local function receive()
  local line = io.read()
  return line and assert(loadstring("return " .. line))()
end

local function send(message)
  io.write(encode(message), "\n")
  io.flush()
end

local caseless = {
  __index = function(headers, name) return rawget(headers, (name:lower():gsub("_", "-"))) end,
}

local function ask(op, name, ...)
  local args = {}
  for i = 1, select("#", ...) do args[i] = encode((select(i, ...))) end
  io.write(('{"op":"%s","name":%s,"args":[%s]}\n'):format(op, encode(name), table.concat(args, ",")))
  io.flush()
  local reply = receive()
  if reply.stop then coroutine.yield() end -- as kong.response.exit does: pcall cannot catch it
  if reply.error then error(reply.error, 0) end
  if reply.caseless then setmetatable(reply.value, caseless) end
  return reply
end

local shared

local function remote(path)
  return setmetatable({}, {
    __index = function(_, key)
      local name = path .. "." .. key
      if name == "kong.ctx.shared" then return shared end
      local reply = ask("get", name)
      if reply.module then return remote(name) end
      if reply.callable then return function(...) return ask("call", name, ...).value end end
      return reply.value
    end,
    __newindex = function(_, key, value) ask("set", path .. "." .. key, value) end,
  })
end

local function forbid(module) error(("require '%s' not allowed within sandbox"):format(module)) end

local function copy(from, names)
  local to = {}
  for name in names:gmatch("%S+") do to[name] = from[name] end
  return to
end

local function snippetGlobals()
  local env = copy(_G, "_VERSION assert error ipairs next pairs pcall select tonumber tostring type unpack xpcall")
  env.coroutine = copy(coroutine, "create resume running status wrap yield")
  env.math = copy(math, [[abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp
    log log10 max min modf pi pow rad random sin sinh sqrt tan tanh]])
  env.os = copy(os, "clock date difftime time")
  env.string = copy(string, "byte char find format gmatch gsub len lower match rep reverse sub upper")
  env.table = copy(table, "concat insert maxn remove sort")
  env._G, env.require, env.kong, env.ngx = env, forbid, remote("kong"), remote("ngx")
  return env
end

local jobs = {}

-- A snippet that returns a function has only set that function up.
function jobs.snippet(job)
  local result = assert(load(job.source, "=snippet", "t", snippetGlobals()))()
  if type(result) == "function" then result() end
end

-- A template is text with $(expression) in it. It sees far less than a snippet.
function jobs.template(job)
  local env = {
    type = type, require = forbid, shared = shared,
    headers = setmetatable(job.headers, caseless), query_params = job.query, uri_captures = job.captures or {},
  }
  return (job.source:gsub("%$(%b())", function(expression)
    return tostring(assert(load("return " .. expression, "=template", "t", env))() or "")
  end))
end

for job in receive do
  shared = job.shared or {}
  local ok, result = coroutine.resume(coroutine.create(jobs[job.kind]), job)
  send({ op = ok and "done" or "crash", name = tostring(result), shared = shared })
end
