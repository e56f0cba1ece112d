-- Moves the query of a new path in front of the request's own. Kong would add that after a second "?".
return function()
  local path, query = ngx.var.upstream_uri:match("^(.-)%?(.*)$")
  if path then
    local own = ngx.var.args or ""
    ngx.var.upstream_uri = path
    kong.service.request.set_raw_query((query == "" or own == "") and query .. own or query .. "&" .. own)
  end
end
