# A whole push overtakes a delta that a worker is still preparing. /jam has the worker pause
# before it reads the delta's plugin, and again in the reload that follows.
config:
  _format_version: "3.0"
  upstreams: &upstreams [{name: shop, targets: [{target: "192.0.2.11:8080"}]}]
  services: &services [{name: shop, host: shop}]
  routes: &routes [{name: shop, service: shop, paths: [/]}, {name: jam, paths: [/jam]}]
  plugins:
    - {id: &guard 00000000-0000-4000-8000-000000000001, name: key-auth, route: shop}
    - name: pre-function
      route: jam
      config:
        access:
          - |
            local targets, routes = kong.db.targets, kong.db.routes
            local read_targets, read_routes, hash = targets.select_by_upstream_raw, routes.each, require("kong.db.declarative").get_current_hash
            targets.select_by_upstream_raw = function(...)
              targets.select_by_upstream_raw = read_targets
              while hash() == ("1"):rep(32) do ngx.sleep(0.01) end
              return read_targets(...)
            end
            routes.each = function(...) routes.each = read_routes ngx.sleep(0.5) return read_routes(...) end
            kong.response.exit(202)

put:
  plugins: [{id: *guard, name: key-auth, route: shop, config: {hide_credentials: true}}]
  targets: [{id: 00000000-0000-4000-8000-000000000002, upstream: shop, target: "192.0.2.12:8080"}]

whole:
  _format_version: "3.0"
  upstreams: *upstreams
  services: *services
  routes: *routes
  plugins: [{id: 00000000-0000-4000-8000-000000000003, name: key-auth, route: shop}]
