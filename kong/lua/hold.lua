-- Keeps a client from undoing a header filter. It runs after all other plugins,
-- since authentication must still see a header that the filter removes.
-- conf has each of the filter's names, in lower case and with hyphens for underscores.
-- With it are the spellings that the filter writes, each between spaces.
--
-- request-transformer sees only the first 100 headers. Many backends read an underscore
-- as a hyphen. And after all plugins, Kong removes the headers that Connection names.
return function()
  local req = ngx.req
  local headers = req.get_headers(0)
  for name in pairs(headers) do
    local written = conf[name:gsub("_", "-")]
    if written and not written:find(" " .. name .. " ", 1, true) then req.clear_header(name) end
  end

  local connection = headers.connection or ""
  if type(connection) == "table" then connection = table.concat(connection, ",") end
  local kept, changed = {}, false
  for name in connection:gmatch("[^,%s]+") do
    if conf[name:lower():gsub("_", "-")] then changed = true else kept[#kept + 1] = name end
  end
  if changed then
    req.clear_header("Connection")
    req.set_header("Connection", table.concat(kept, ","))
    ngx.ctx.cached_request_headers = nil
  end
end
