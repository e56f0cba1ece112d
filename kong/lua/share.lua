-- Picks one of a rule's backends. conf lists their shares, and conf.total is the sum of the weights.
-- A share either fails with a status, or goes to its upstream or else to the service's.
return function()
  local draw = math.random() * conf.total
  for i, share in ipairs(conf) do
    draw = draw - share.weight
    if draw < 0 then
      local missing = share.upstream and not kong.service.set_upstream(share.upstream)
      if share.fails or missing then return kong.response.exit(share.fails or 503, { message = "The backend is not available" }) end
      kong.ctx.shared.konglet_share = i
      return
    end
  end
end
