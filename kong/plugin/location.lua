-- The access phase of the locations in locations.conf: Kong's own, and then what the route's
-- snippets have asked for.

-- Has all tries at a backend end by one deadline. Kong has no hook for a try, but it begins
-- each by adding to this list, and reads the timeouts afterwards.
local function bound_tries(balancing, seconds)
  local deadline
  balancing.tries = setmetatable({}, {
    __newindex = function(tries, number, try)
      rawset(tries, number, try)
      deadline = deadline or ngx.now() + seconds
      local left = math.floor((deadline - ngx.now()) * 1000)
      if left < 1 then
        ngx.exit(504) -- In this phase it returns, and takes effect when Kong is done.
      end
      for _, timeout in ipairs { "connect_timeout", "send_timeout", "read_timeout" } do
        balancing[timeout] = math.max(math.min(balancing[timeout], left), 1)
      end
    end,
  })
end

return function()
  Kong.access() -- It returns only if the request is to be proxied.

  local ctx, var = ngx.ctx, ngx.var
  var.konglet_host = ctx.konglet_host or var.upstream_host
  local sends_id = kong.configuration.enabled_headers_upstream["X-Kong-Request-Id"]
  var.konglet_request_id = sends_id and var.kong_request_id or ""
  if ctx.konglet_seconds then
    bound_tries(ctx.balancer_data, ctx.konglet_seconds)
  end
end
