-- Has Kong send and verify conf.name as the backend's server name. It has one variable for that
-- and the Host header, so the header is put aside for plugin/location.lua. If that never runs,
-- the backend sees the server name in both places, and is verified all the same.
return function()
  local host = ngx.var.upstream_host
  ngx.ctx.konglet_host = host ~= "" and host or nil
  ngx.var.upstream_host = conf.name
end
