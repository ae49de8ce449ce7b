-- The dispatcher withdraws some offers, then reads, as of that moment, what has ended and what runs.
if not holds('epoch', ARGV[3]) then return redis.error_reply('STALE') end
local already_read, answer_bell, queues = ARGV[4], ARGV[5], tonumber(ARGV[6])

for i = 7 + queues, #ARGV, 2 do
  call('ZREMRANGEBYLEX', prefix .. 'ready:' .. ARGV[i], '[' .. ARGV[i + 1], '(' .. ARGV[i + 1] .. '~')
end

local taken = {}
for i = 7, 6 + queues do
  local held = call('HGETALL', prefix .. 'taken:' .. ARGV[i])
  for j = 1, #held, 2 do taken[#taken + 1] = held[j + 1] .. ' ' .. held[j] end
end

local bell = {}
if answer_bell == '1' then bell = call('ZPOPMIN', prefix .. 'bell', 8) end
return {clock(call('HGET', state, 'clock')), call('LRANGE', reports, already_read, -1), taken, bell}
