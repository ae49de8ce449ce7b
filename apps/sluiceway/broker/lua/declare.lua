-- A supervisor tells a new generation what its workers run, and the results that may not be committed.
if not holds('generation', ARGV[3]) then return redis.error_reply('STALE') end
local host, i = ARGV[4], 5
if call('HSETNX', state, 'declared:' .. host, 1) == 0 then return end

while i <= #ARGV do
  local worker, queue, held, count = unpack(ARGV, i, i + 3)
  if call('HEXISTS', state, 'seat:' .. worker) == 0 then
    for j = i + 4, i + 3 + count do call('RPUSH', reports, ARGV[j]) end
    if held ~= '' then call('HSET', prefix .. 'taken:' .. queue, worker, held) end
  end
  call('HSET', state, 'seat:' .. worker, '0 ' .. host .. ' ' .. queue)
  i = i + 4 + count
end
ring('seats')
