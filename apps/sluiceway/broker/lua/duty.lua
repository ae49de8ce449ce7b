-- A worker begins or ends a shift. It may end one only if no offer is left, unless it must.
local queue, worker, change = unpack(ARGV, 3, 5)
local duty = prefix .. 'duty:' .. queue
if change == 'begin' then return call('SADD', duty, worker) end
if call('ZCARD', prefix .. 'ready:' .. queue) > 0 then
  if change == 'end' then return 0 end
  ring('seats')
end
call('SREM', duty, worker)
return 1
