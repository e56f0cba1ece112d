-- A change is what the workers need to know of a delta. It says only what to look at: a
-- worker reads the entities themselves from the store.
--
--   from, to     the hashes
--   routes       by subsystem and ID, with the old paths, from which Kong derives more IDs
--   plugins      by ID, with the old name and scope
--   upstreams    by ID, with the old name, and whether some changed target is a hostname
--   cache_keys   by the name of the cache; absent if there are none
--   authorities  whether a CA certificate has changed

local build_compound_key = require("kong.runloop.plugins_iterator").build_compound_key
local constants = require "kong.constants"
local store = require "kong.plugins.konglet.store"

local function present(value)
  return value ~= ngx.null and value or nil
end

local function id_of(reference)
  return present(reference) and reference.id
end

local function forget(change, cache, key)
  change.cache_keys = change.cache_keys or {}
  change.cache_keys[cache] = change.cache_keys[cache] or {}
  change.cache_keys[cache][key] = true
end

local function upstream_in(change, id)
  change.upstreams[id] = change.upstreams[id] or {}
  return change.upstreams[id]
end

-- Each of these notes one row of a list. The old row comes before the new one.
local note = {}

function note.routes(change, row, is_old)
  local routes = change.routes[constants.PROTOCOLS_WITH_SUBSYSTEM[row.protocols[1]]]
  routes[row.id] = is_old and { id = row.id, paths = present(row.paths) } or routes[row.id] or { id = row.id }
end

-- The router has a copy of the service for each of its routes.
function note.services(change, row, is_old)
  if is_old then
    for id in pairs(store.referrers("routes", "service", row.id)) do
      note.routes(change, store.row("routes", id), true)
    end
  end
end

function note.plugins(change, row, is_old)
  local scope = build_compound_key(id_of(row.route), id_of(row.service), id_of(row.consumer))
  change.plugins[row.id] = is_old and { name = row.name, scope = scope } or change.plugins[row.id] or {}
end

function note.targets(change, row)
  local is_address = row.target:find("^[%d.]+:%d+$") or row.target:find("^%[")
  local noted = upstream_in(change, row.upstream.id)
  noted.hostnames = noted.hostnames or not is_address
end

function note.upstreams(change, row, is_old)
  local noted = upstream_in(change, row.id)
  noted.name = is_old and row.name or noted.name
  forget(change, "core_cache", "balancer:upstreams")
  forget(change, "core_cache", "balancer:upstreams:" .. row.id)
end

function note.certificates(change, row)
  forget(change, "core_cache", kong.db.certificates:cache_key(row))
end

function note.snis(change, row)
  forget(change, "core_cache", "snis:" .. row.name)
end

function note.ca_certificates(change)
  change.authorities, change.cache_keys = true, change.cache_keys or {}
end

-- A plugin may name its anonymous consumer by username.
function note.consumers(change, row)
  forget(change, "cache", kong.db.consumers:cache_key(row.id))
  if present(row.username) then
    forget(change, "cache", kong.db.consumers:cache_key(row.username))
  end
end

-- A consumer's groups are cached together.
function note.acls(change, row)
  forget(change, "cache", kong.db.acls:cache_key(row.consumer.id))
end

-- Kong also caches that a credential does not exist, so a new one counts too.
local function note_credential(change, row, _, list)
  forget(change, "cache", kong.db[list]:cache_key(row))
end

local journal = {}

-- describe must be called before the edits are stored.
function journal.describe(delta, edits)
  local change = { from = delta.from, to = delta.to, routes = { http = {}, stream = {} }, plugins = {}, upstreams = {} }
  for _, edit in ipairs(edits) do
    local note_row = note[edit.list] or note_credential
    if edit.old then
      note_row(change, edit.old, true, edit.list)
    end
    if edit.new then
      note_row(change, edit.new, false, edit.list)
    end
  end
  return change
end

return journal
