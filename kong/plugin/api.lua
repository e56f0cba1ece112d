-- POST /konglet/delta takes a JSON object with these fields:
--
--   from, to  the hashes of the config that the delta applies to, and of the result
--   put       a config with the entities to add or replace, each with its id
--   delete    the IDs of entities to remove, in the same lists
--   timeout   how many seconds to wait for the workers
--
-- It answers 200 once every worker serves the result, and 400 as POST /config does if
-- an entity is invalid. After any other answer, the whole config is to be pushed. A
-- delta whose answer was lost may be sent again.

if not require "kong.plugins.konglet.supported" then
  return {}
end

local barrier = require "kong.plugins.konglet.barrier"

if ngx.config.subsystem == "stream" then
  return { _stream = barrier.answer_for_streams }
end

local cjson = require "cjson.safe"
local journal = require "kong.plugins.konglet.journal"
local store = require "kong.plugins.konglet.store"
local validate = require "kong.plugins.konglet.validate"

-- No message has more of an entity than its list and ID.
local function refuse(status, message, body)
  kong.log.warn("a delta is not served: ", message)
  return kong.response.exit(status, body or { message = message })
end

local function is_hash(value)
  return type(value) == "string" and #value == 32 and value:find("^%x+$") ~= nil
end

local function read_delta()
  -- Kong has decoded the body already, but not with the decoder that a config gets.
  local delta = cjson.decode(ngx.req.get_body_data() or "")
  local whole = type(delta) == "table" and is_hash(delta.from) and is_hash(delta.to)
    and type(delta.put) == "table" and type(delta.delete) == "table" and type(delta.timeout) == "number"
  return whole and delta or nil
end

local function answer_when_served(change, deadline)
  local ok, err = barrier.await_change(change, deadline)
  if not ok then
    store.disown(change.to)
    return refuse(503, err)
  end
  return kong.response.exit(200, { configuration_hash = change.to })
end

local function apply_delta()
  local delta = read_delta()
  if not delta then
    return refuse(422, "expected a delta, with from, to, put, delete and timeout")
  end
  local deadline = ngx.now() + delta.timeout
  delta.put._format_version = nil

  -- The sender has lost the answer, and this delta is stored already.
  local last = store.last_change()
  if last and last.from == delta.from and last.to == delta.to and store.hash() == delta.to then
    return answer_when_served(last, deadline)
  end

  -- A worker that is still loading reads the store, which must not change under it.
  local ok, err = barrier.await_served(delta.from, deadline)
  if not ok then
    return refuse(409, err)
  end

  local edits, reason, account = validate(delta)
  if not edits then
    return refuse(account and 400 or 409, reason, account)
  end

  local change = journal.describe(delta, edits)
  ok, err = store.commit(change, edits)
  if not ok then
    return refuse(409, err)
  end
  return answer_when_served(change, deadline)
end

return {
  ["/konglet/delta"] = { POST = apply_delta },
}
