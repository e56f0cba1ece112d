-- Holds an exchange to conf.seconds, from when Kong has the request and first tries a backend.
-- The service's timeouts bound only each wait. This runs on the response's headers and on each
-- piece of its body, which can no longer be given a status and so is cut off.
return function()
  local start, shared = ngx.ctx.KONG_BALANCER_START, kong.ctx.shared
  local late = start and ngx.now() > start / 1000 + conf.seconds
  if ngx.get_phase() == "body_filter" then
    if late and shared.konglet_in_time then error("timeouts.request has passed", 0) end
  elseif not late then
    -- A WebSocket outlives its request, and Kong's own 504 may come a moment early.
    shared.konglet_in_time = ngx.status ~= 101 and ngx.status ~= 504
  elseif ngx.status ~= 504 then
    return kong.response.exit(504, { message = "The upstream server is timing out" })
  end
end
