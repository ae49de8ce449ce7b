-- The dispatcher frees the seats of lost hosts, and learns which hosts have declared their actions.
if not holds('epoch', ARGV[3]) then return redis.error_reply('STALE') end
local result, lost, declared = ARGV[4], {}, {}
for i = 6, #ARGV do lost[ARGV[i]] = i <= 5 + ARGV[5] and 'still in SQL' or 'forgotten' end

for _, field in ipairs(call('HKEYS', state)) do
  local kind, name = string.match(field, '^(%a+):(.*)')
  if kind == 'declared' then
    declared[#declared + 1] = name
    if lost[name] == 'forgotten' then call('HDEL', state, field) end
  elseif kind == 'seat' and #ARGV > 5 then
    local host, queue = string.match(call('HGET', state, field), '(%d+) (%d+)$')
    if lost[host] then vacate(name, queue, '', '', result) end
  end
end
return declared
