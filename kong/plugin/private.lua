-- private returns a local variable of one of Kong's modules, by way of a function that
-- uses it. Borrowing Kong's own code keeps a delta's result the same as a whole push's.
local function private(user, name)
  for i = 1, math.huge do
    local found, value = debug.getupvalue(user, i)
    if found == name then
      return value
    end
    assert(found, "Kong has no local variable " .. name)
  end
end

return private
