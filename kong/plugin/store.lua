-- This module reads and changes Kong's store, the LMDB file that all workers share.

local buffer = require "string.buffer"
local concurrency = require "kong.concurrency"
local constants = require "kong.constants"
local declarative = require "kong.db.declarative"
local lmdb = require "resty.lmdb"
local lmdb_prefix = require "resty.lmdb.prefix"
local transaction = require "resty.lmdb.transaction"
local unmarshall = require("kong.db.declarative.marshaller").unmarshall
local uuid = require("kong.tools.uuid").uuid

-- CHANGE_KEY has the last delta, as journal.lua describes it. A whole push empties the
-- store, and so removes it.
local CHANGE_KEY = "konglet|change"

-- POST /config takes the same lock. It is held for one transaction here, and expires
-- soon in case its worker is killed meanwhile.
local LOCK = { name = "declarative:lock", timeout = 0, exptime = 5 }

local PAGE_SIZE = 1000

local store = { hash = declarative.get_current_hash }

local function get(key)
  local value, err = lmdb.get(key)
  assert(not err, err)
  return value
end

function store.last_change()
  local encoded = get(CHANGE_KEY)
  return encoded and buffer.decode(encoded)
end

-- row returns an entity just as it is stored, with its nulls, or nil.
function store.row(list, id)
  return unmarshall(get(declarative.item_key(list, kong.default_workspace, id)))
end

-- select returns an entity as the rest of Kong sees it, or nil.
function store.select(list, id)
  local entity, err = kong.db[list]:select({ id = id }, { workspace = ngx.null, show_ws_id = true })
  assert(not err, err)
  return entity
end

-- find follows a reference as Kong does in a config: by name, or else by ID.
function store.find(list, reference)
  local name_field = kong.db[list].schema.endpoint_key
  local key = name_field and get(declarative.unique_field_key(list, kong.default_workspace, name_field, reference))
  return key and unmarshall(get(key)) or store.row(list, reference)
end

local references = {}

-- references maps the fields by which a list refers to others to those others.
function store.references(list)
  if not references[list] then
    local fields = {}
    for name, field in kong.db[list].schema:each_field() do
      fields[name] = field.type == "foreign" and field.reference or nil
    end
    references[list] = fields
  end
  return references[list]
end

-- referrers returns the IDs of a list's entities that refer to a parent by a field, and
-- their keys in the index of that field.
function store.referrers(list, field, parent_id)
  local prefix = declarative.foreign_field_key_prefix(list, kong.default_workspace, field, parent_id)
  local keys, start = {}, prefix
  repeat
    local page, more = assert(lmdb_prefix.page(start, prefix, nil, PAGE_SIZE))
    for _, item in ipairs(page) do
      keys[item.key:sub(#prefix + 1)], start = item.key, item.key .. "\0"
    end
  until not more
  return keys
end

-- writes_of returns the value for each key that the edits change, or false to remove it.
-- Kong's indexes have a key for each unique value, so a key that is taken is a clash.
local function writes_of(edits)
  local writes, clash = {}, nil
  local recorder = {}
  function recorder.set(_, key, value)
    local holder = writes[key]
    if value and holder == nil then
      holder = get(key)
    end
    if value and holder and holder ~= value then
      clash = key:match("^[^|]*")
    end
    writes[key] = value or false
  end

  for _, edit in ipairs(edits) do
    if edit.old then
      assert(declarative.delete_entity_for_txn(recorder, edit.list, edit.old))
    end
  end
  for _, edit in ipairs(edits) do
    if edit.new then
      assert(declarative.insert_entity_for_txn(recorder, edit.list, edit.new))
    end
  end
  if clash then
    return nil, "two of " .. clash .. " would have the same unique value"
  end
  return writes
end

-- orphaned_list returns one in which an entity would still refer to a deleted one.
local function orphaned_list(deletion, writes)
  for list in pairs(kong.db.daos) do
    for field, parents in pairs(store.references(list)) do
      if parents == deletion.list then
        for _, key in pairs(store.referrers(list, field, deletion.id)) do
          if writes[key] ~= false then
            return list
          end
        end
      end
    end
  end
end

-- commit stores all of the edits, with the new hash and the change, or none of them.
function store.commit(change, edits)
  local writes, err = writes_of(edits)
  if not writes then
    return nil, err
  end
  for _, edit in ipairs(edits) do
    local orphans = not edit.new and orphaned_list(edit, writes)
    if orphans then
      return nil, orphans .. " would still refer to one of " .. edit.list .. " that is deleted"
    end
  end

  local txn = transaction.begin(64)
  for key, value in pairs(writes) do
    txn:set(key, value or nil)
  end
  txn:set(constants.DECLARATIVE_HASH_KEY, change.to)
  txn:set(CHANGE_KEY, buffer.encode(change))
  return concurrency.with_worker_mutex(LOCK, function()
    if store.hash() ~= change.from then
      return nil, "Kong holds another config"
    end
    return txn:commit()
  end)
end

-- disown says that some worker may not serve the config with this hash. /status then
-- reports a hash that no config has, so whoever configures Kong pushes a whole one.
function store.disown(hash)
  if store.hash() == hash then
    assert(lmdb.set(constants.DECLARATIVE_HASH_KEY, ngx.md5(uuid())))
  end
end

return store
