-- This module reaches the local variables of Kong's modules, each by way of a function that
-- uses it. Borrowing Kong's own code keeps a delta's result the same as a whole push's.

local function find(user, name)
  for i = 1, math.huge do
    local found, value = debug.getupvalue(user, i)
    if found == name then
      return value, i
    end
    assert(found, "Kong has no local variable " .. name)
  end
end

local private = {}

function private.get(user, name)
  return (find(user, name))
end

function private.set(user, name, value)
  local _, i = find(user, name)
  debug.setupvalue(user, i, value)
end

return private
