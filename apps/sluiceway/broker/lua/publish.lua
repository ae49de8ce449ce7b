-- After its commit, the dispatcher acknowledges reports, sets gates and adds offers.
-- Answers, for each queue type, how many more shifts it needs.
if not holds('epoch', ARGV[3]) then return redis.error_reply('STALE') end
if ARGV[4] ~= '0' then
  call('LTRIM', reports, ARGV[4], -1)
  call('HINCRBY', state, 'acked', ARGV[4])
end

local shifts, i = {}, 5
while i <= #ARGV do
  local queue, limit, valid_until, low, rq_queue, count = unpack(ARGV, i, i + 5)
  local ready, wake = prefix .. 'ready:' .. queue, prefix .. 'wake:' .. queue
  call('HSET', state, 'limit:' .. queue, limit, 'until:' .. queue, valid_until, 'low:' .. queue, low)
  for j = i + 6, i + 5 + count do call('ZADD', ready, 0, ARGV[j]) end
  i = i + 6 + count

  local offers, needed = call('ZCARD', ready), 0
  if offers > 0 then
    local busy = call('HLEN', prefix .. 'taken:' .. queue)
    local urgent = call('ZLEXCOUNT', ready, '-', '(0')
    local idle_wanted = math.min(offers, math.max(0, limit - busy) + urgent)
    call('DEL', wake)
    for _ = 1, idle_wanted do call('RPUSH', wake, 1) end
    needed = busy + idle_wanted - call('SCARD', prefix .. 'duty:' .. queue) - call('LLEN', rq_queue)
  end
  shifts[#shifts + 1] = needed
end
return shifts
