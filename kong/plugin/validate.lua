-- This module has Kong's own schemas check a delta's entities and fill in their defaults,
-- by passing them off as a small config.

local deep_copy = require("kong.tools.table").cycle_aware_deep_copy
local errors = require "kong.db.errors"
local load_into_cache = require("kong.db.declarative").load_into_cache
local private = require "kong.plugins.konglet.private"
local store = require "kong.plugins.konglet.store"

local remove_nulls = private.get(load_into_cache, "remove_nulls")
local restore_nulls = private.get(load_into_cache, "restore_nulls")

-- These are the lists whose every copy in a worker the plugin knows how to refresh.
local COVERED = {
  services = true, routes = true, plugins = true, upstreams = true, targets = true,
  certificates = true, snis = true, ca_certificates = true, consumers = true, acls = true,
  keyauth_credentials = true, basicauth_credentials = true, hmacauth_credentials = true,
  jwt_secrets = true, oauth2_credentials = true,
}

-- A config must hold whatever its entities refer to. Kong looks only at the ID and the
-- name of such a parent, so the least valid entity stands in for one that is stored.
local STAND_INS = {
  services = function(row) return { id = row.id, name = row.name, host = "konglet.invalid" } end,
  routes = function(row) return { id = row.id, name = row.name, paths = { "/" } } end,
  upstreams = function(row) return { id = row.id, name = row.name } end,
  consumers = function(row) return { id = row.id, username = row.username, custom_id = row.custom_id } end,
  certificates = function(row) return { id = row.id, cert = row.cert, key = row.key } end,
}

local function section(lists, list)
  lists[list] = lists[list] or {}
  return lists[list]
end

-- edits_of returns an edit for each entity that the delta names, both in order and by
-- list and ID. An edit has the list, the ID, and the stored row as old if there is one.
local function edits_of(delta)
  local edits, by_id = {}, {}
  local function add(list, id, must_exist)
    if not COVERED[list] or type(id) ~= "string" or section(by_id, list)[id] then
      return nil, "the delta has an entity of " .. tostring(list) .. " that cannot be applied by itself"
    end
    local edit = { list = list, id = id, old = store.row(list, id) }
    if must_exist and not edit.old then
      return nil, list .. " has no " .. id .. " to delete"
    end
    edits[#edits + 1], by_id[list][id] = edit, edit
    return true
  end

  for list, ids in pairs(delta.delete) do
    for _, id in ipairs(ids) do
      local ok, err = add(list, id, true)
      if not ok then
        return nil, err
      end
    end
  end
  for list, entities in pairs(delta.put) do
    for _, entity in ipairs(entities) do
      local ok, err = add(list, entity.id)
      if not ok then
        return nil, err
      end
    end
  end
  return edits, nil, by_id
end

-- document_of returns the small config, and the IDs of its stand-ins by list.
local function document_of(delta, edited)
  local document, known, stand_ins = { _format_version = "3.0" }, {}, {}
  local function add(list, entity)
    local name = entity[kong.db[list].schema.endpoint_key or "id"]
    table.insert(section(document, list), entity)
    section(known, list)[entity.id] = true
    known[list][name or entity.id] = true
  end

  for list, entities in pairs(delta.put) do
    for _, entity in ipairs(entities) do
      add(list, entity)
    end
  end
  for list, entities in pairs(delta.put) do
    for field, parents in pairs(store.references(list)) do
      for _, entity in ipairs(entities) do
        local reference = entity[field]
        if type(reference) == "string" and not section(known, parents)[reference] then
          local row = store.find(parents, reference)
          if not row or section(edited, parents)[row.id] then
            return nil, list .. " refers to one of " .. parents .. " that would not be there"
          end
          add(parents, STAND_INS[parents](row))
          section(stand_ins, parents)[row.id] = true
        end
      end
    end
  end
  return document, nil, stand_ins
end

-- as_stored does to a row what a whole push does last, such as hashing a password.
local function as_stored(list, row)
  local schema = kong.db[list].schema
  row.ws_id = kong.default_workspace
  if not schema:has_transformations(row) then
    return row
  end
  return restore_nulls(row, assert(schema:transform(remove_nulls(deep_copy(row)))))
end

-- validate returns the edits, each with the row to store as new unless it is a deletion.
-- Otherwise it returns why not, and if an entity is invalid, Kong's account of that.
local function validate(delta)
  local edits, err, edited = edits_of(delta)
  if not edits then
    return nil, err
  end
  local document, stand_ins
  document, err, stand_ins = document_of(delta, edited)
  if not document then
    return nil, err
  end
  local lists, _, invalid = kong.db.declarative_config:parse_table(document, delta.to)
  if not lists then
    return nil, "an entity is invalid", errors:declarative_config_flattened(invalid, document)
  end

  lists.workspaces = nil -- Kong adds the default one to every config.
  for list, rows in pairs(lists) do
    for id, row in pairs(rows) do
      local edit = section(edited, list)[id]
      if edit then
        edit.new = as_stored(list, row)
      elseif not section(stand_ins, list)[id] then
        return nil, "the delta has one of " .. list .. " nested in another entity"
      end
    end
  end
  return edits
end

return validate
