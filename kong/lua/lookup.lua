-- Finds the listener that a name belongs to. conf has a table for each of Kong's ports, or under
-- 0 for any, whose keys are listeners' hostnames. It returns the value and the key of the most specific.
local function lookup(port, name)
  local hosts = conf[tonumber(port)] or conf[0] or {}
  name = (name or ""):lower()
  local key, at = name, math.max(#name - 254, 0)
  while at and not hosts[key] do
    at = name:find(".", at + 1, true)
    key = at and "*" .. name:sub(at) or ""
  end
  return hosts[key], hosts[key] and key
end
