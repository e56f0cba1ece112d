-- This module takes what a change has made stale out of Kong's two caches. Each has a
-- level in shared memory and one in the worker.

-- Kong's own way to do this tells the other workers by an event for each key, and it
-- pauses after each hundred events. Here every worker sweeps for itself.
local function forget(cache, key)
  cache.dict:delete(cache.name .. key)
  cache.dict_miss:delete(cache.name .. key)
  cache.lru:delete(key)
end

-- A trust store is cached under a digest of its CAs' IDs, so all of them have to go.
local function forget_trust_stores(cache)
  local function forget_each(keys, start)
    for _, key in ipairs(keys) do
      if key:find("^ca_stores:", start) then
        forget(cache, key:sub(start))
      end
    end
  end
  forget_each(cache.dict:get_keys(0), #cache.name + 1)
  forget_each(cache.lru:get_keys(), 1)
end

local caches = {}

function caches.sweep(change)
  for name, keys in pairs(change.cache_keys or {}) do
    for key in pairs(keys) do
      forget(kong[name].mlcache, key)
    end
  end
  if change.authorities then
    forget_trust_stores(kong.core_cache.mlcache)
    forget_trust_stores(kong.cache.mlcache)
  end
end

return caches
