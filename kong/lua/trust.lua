-- Keeps a backend's connections in a pool of their own, named by conf.trust.
--
-- Kong names a pool after the ID of the service's client certificate, among other
-- things. It has loaded that certificate by now, so the ID can be changed.
return function()
  local ctx = ngx.ctx
  -- For a buffered response Kong loads the certificate again, and if it cannot, it
  -- does not verify the backend.
  if ctx.buffered_proxying then return end

  local service = {}
  for field, value in pairs(ctx.service) do service[field] = value end
  local own = service.client_certificate
  service.client_certificate = { id = (own and own.id or "") .. conf.trust }
  ctx.service = service
end
