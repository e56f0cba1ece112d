-- Changes a response's headers.
-- conf.remove lists header names; conf.set and conf.add list {name, value}.
return function()
  for _, name in ipairs(conf.remove) do kong.response.clear_header(name) end
  for _, h in ipairs(conf.set) do kong.response.set_header(h[1], h[2]) end
  for _, h in ipairs(conf.add) do kong.response.add_header(h[1], h[2]) end
end
