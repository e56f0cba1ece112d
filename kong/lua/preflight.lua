-- Answers a CORS preflight. cors.lua gives the answer its headers.
return function()
  local request = kong.request
  if request.get_method() == "OPTIONS" and request.get_header("Origin")
    and request.get_header("Access-Control-Request-Method") then
    return kong.response.exit(204)
  end
end
