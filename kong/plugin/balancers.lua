-- This module brings a worker's balancers up to date with a change. It builds only those
-- whose upstream or targets have changed. Their targets' health is in shared memory, and lasts.

local balancers = require "kong.runloop.balancer.balancers"
local constants = require "kong.constants"
local healthcheckers = require "kong.runloop.balancer.healthcheckers"
local private = require "kong.plugins.konglet.private"
local store = require "kong.plugins.konglet.store"
local targets = require "kong.runloop.balancer.targets"
local upstreams = require "kong.runloop.balancer.upstreams"

-- A deleted upstream is kept this long for the requests that were routed to it, and are
-- still in their plugins.
local LINGER_SECONDS = 10

-- A balancer of addresses is built in milliseconds. One of hostnames waits for DNS.
local QUICK_BUILD_SECONDS, SLOW_BUILD_SECONDS = 1, 60

-- Requests find an upstream in this table, under this key.
local function by_name(name)
  return private.get(upstreams.setUpstream_by_name, "upstream_by_name"), kong.default_workspace .. ":" .. name
end

local function forget_name(name, id)
  local known, key = by_name(name)
  if known[key] and known[key].id == id then
    known[key] = nil
  end
end

-- Kong notes when to look up each target again, even an address, and never drops the note.
local function stop_lookups(balancer)
  local renewals = private.get(targets.on_target_event, "renewal_heap")
  for _, target in ipairs(balancer.targets) do
    renewals:remove(balancer.upstream_id .. ":" .. target.target)
  end
end

local function retire(balancer)
  if balancer then
    stop_lookups(balancer)
    healthcheckers.stop_healthchecker(balancer, constants.CLEAR_HEALTH_STATUS_DELAY)
  end
end

-- Kong goes on probing a target that is gone until its upstream has not changed for five
-- minutes, which under churn is never.
local function stop_probes(old, new)
  if old and new.healthchecker then
    old:eachAddress(function(address, target)
      if not new:findAddress(address.ip, address.port, target.name) then
        new.healthchecker:remove_target(address.ip, address.port, target.name)
      end
    end)
  end
end

-- While a balancer is being built, perhaps of old targets, Kong hands over that one and builds no other.
local function may_build(id, patience)
  local building, deadline = private.get(balancers.create_balancer, "creating"), ngx.now() + patience
  while building[id] and ngx.now() < deadline do
    ngx.sleep(0.002)
  end
  return not building[id]
end

-- build_aside returns a new balancer, and leaves the old one and its upstream in use.
local function build_aside(upstream, old)
  local known, key = by_name(upstream.name)
  local old_upstream = known[key]
  if old then
    stop_lookups(old)
  end
  local new = assert(balancers.create_balancer(upstream, true))
  balancers.set_balancer(upstream.id, old or new)
  known[key] = old_upstream or upstream
  stop_probes(old, new)
  return new
end

-- Meanwhile a request for the upstream waits, as it does after a whole push.
local function build_later(premature, id, old)
  local upstream = not premature and may_build(id, SLOW_BUILD_SECONDS) and store.select("upstreams", id)
  if upstream then
    stop_probes(old, assert(balancers.create_balancer(upstream, true)))
  end
end

local function drop(premature, deleted)
  for id, name in pairs(premature and {} or deleted) do
    if not store.row("upstreams", id) then
      balancers.set_balancer(id, nil)
      targets.clean_targets_cache({ id = id })
      forget_name(name, id)
    end
  end
end

local function has_hostnames(balancer)
  for _, target in ipairs(balancer and balancer.targets or {}) do
    if target.nameType == "name" then
      return true
    end
  end
  return false
end

-- prepare returns a function that switches with no pause. No switch waits for DNS.
local function prepare(change)
  local edits, deleted = {}, {}
  for id, noted in pairs(change.upstreams) do
    local upstream = store.select("upstreams", id)
    local quick = upstream and not noted.hostnames and not has_hostnames(balancers.get_balancer_by_id(id))
      and may_build(id, QUICK_BUILD_SECONDS)
    local old = balancers.get_balancer_by_id(id)
    if upstream then
      edits[id] = { upstream = upstream, old = old, old_name = noted.name, new = quick and build_aside(upstream, old) or nil }
    else
      deleted[id] = noted.name
    end
    if not quick then
      retire(old)
    end
  end

  return function()
    for id, edit in pairs(edits) do
      if edit.old_name then
        forget_name(edit.old_name, id)
      end
      upstreams.setUpstream_by_name(edit.upstream)
      balancers.set_balancer(id, edit.new)
      if not edit.new then
        assert(ngx.timer.at(0, build_later, id, edit.old))
      end
    end
    if next(deleted) then
      assert(ngx.timer.at(LINGER_SECONDS, drop, deleted))
    end
  end
end

return { prepare = prepare }
