-- A dispatcher takes the lead: it fences off its predecessors and withdraws every offer.
-- Unless told to begin a new generation, it answers 0 if this Redis does not have the given one.
local epoch, generation, anew = unpack(ARGV, 3, 5)
if tonumber(call('HGET', state, 'epoch') or 0) > tonumber(epoch) then return redis.error_reply('STALE') end
if anew == '1' then
  local given_clock = call('HGET', state, 'clock')
  call('DEL', state, reports)
  call('HSET', state, 'run_id', run_id, 'generation', generation, 'acked', 0)
  if given_clock then call('HSET', state, 'clock', given_clock) end
elseif not holds('generation', generation) then
  return 0
end
call('HSET', state, 'epoch', epoch)
for i = 6, #ARGV do
  call('DEL', prefix .. 'ready:' .. ARGV[i], prefix .. 'wake:' .. ARGV[i])
  if anew == '1' then call('DEL', prefix .. 'taken:' .. ARGV[i], prefix .. 'duty:' .. ARGV[i]) end
end
return 1
