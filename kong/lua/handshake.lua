-- Asks a client for its certificate, and has it verified. It follows follow.lua, and
-- conf.authorities has PEM by name. The handshake succeeds either way: client.lua turns
-- requests away. An error here would end every handshake, so none gets out.
local MAX_INTERMEDIATES = 8
local parsed = {}

local function ask()
  local ssl = require("ngx.ssl")
  local trust = (lookup(ssl.server_port() or 0, (ssl.server_name())) or ""):match("^%S*")
  -- A resumed session would bring its verdict to a listener that has other authorities.
  if trust == "" or not kong.client.tls.disable_session_reuse() then return end
  follow()
  seen.asked = ngx.now()
  parsed[trust] = parsed[trust] or ssl.parse_pem_cert(conf.authorities[trust])
  if parsed[trust] then ssl.verify_client(parsed[trust], MAX_INTERMEDIATES) end
end

return function() pcall(ask) end
