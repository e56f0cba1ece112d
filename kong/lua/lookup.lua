-- Finds the listener that a name belongs to. conf has a table for each of Kong's ports, or under
-- 0 for any, whose keys are listeners' hostnames. It returns the value and the key of the most
-- specific. visit, if given, is called with each hostname that is tried.
local function lookup(port, name, visit)
  local hosts = conf[tonumber(port)] or conf[0] or {}
  name = (name or ""):lower()
  local key, at = name, math.max(#name - 254, 0)
  while true do
    if visit then visit(key) end
    if hosts[key] or not at then return hosts[key], hosts[key] and key end
    at = name:find(".", at + 1, true)
    key = at and "*" .. name:sub(at) or ""
  end
end
