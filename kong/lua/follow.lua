-- Follows lookup.lua, for handshake.lua and verdict.lua. A hostname's value is the name of its
-- authorities, a space and its Gateway's, or is empty.
--
-- Nothing that a handshake sets reaches its connection's requests, which must go by today's table.
-- That is sound only while a server name leads to the same authorities or the same Gateway. So
-- the worker notes the hostnames for which that has ceased, with the last handshake before then.
local MAX_CHANGED = 100000

kong.konglet_listeners = kong.konglet_listeners or { hosts = {}, changed = {}, count = 0, asked = 0, forgotten = 0 }
local seen = kong.konglet_listeners

local function compare(these, those)
  for port in pairs(these) do
    local others = those[port] or those[0] or {}
    for hostname, value in pairs(type(port) == "number" and these[port] or {}) do
      local other = others[hostname]
      local alike = other and (other:match("^%S*") == value:match("^%S*") or other:match("%S*$") == value:match("%S*$"))
      if not alike then
        seen.count, seen.changed[hostname] = seen.count + (seen.changed[hostname] and 0 or 1), seen.asked
      end
    end
  end
end

local function follow()
  if seen.hosts.id == conf.id then return end
  compare(seen.hosts, conf)
  compare(conf, seen.hosts)
  seen.hosts = conf
  if seen.count > MAX_CHANGED then seen.changed, seen.count, seen.forgotten = {}, 0, seen.asked end
end
