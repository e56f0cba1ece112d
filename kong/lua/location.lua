-- Moves a request to conf.location, which is one of plugin/locations.conf. Kong then routes it
-- again and runs its plugins from the start, as it does for a route without buffering.
-- conf.seconds, if set, bounds all its tries together. A Kong without that file stays where it is.
return function()
  if ngx.var.kong_proxy_mode == "http" and ngx.var.konglet_host then
    ngx.ctx.konglet_seconds = conf.seconds
    return ngx.exec(conf.location)
  end
end
