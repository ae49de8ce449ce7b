-- A worker reports its last result and claims its next action.
local generation, queue, worker, sequence, claim, report, successors = unpack(ARGV, 3, 9)
local found = call('HMGET', state, 'run_id', 'generation', 'seat:' .. worker, 'acked', 'clock',
  'limit:' .. queue, 'until:' .. queue, 'low:' .. queue, 'guard:' .. queue, 'mark:' .. queue)
if found[1] ~= run_id or found[2] ~= generation or not found[3] then return {'closed'} end

local ready, taken = prefix .. 'ready:' .. queue, prefix .. 'taken:' .. queue
local acked = tonumber(found[4])
local best = found[10] and tonumber(found[10]) > acked and found[9]
local reported = false

local held = call('HGET', taken, worker)
if held then
  local started, held_sequence = string.match(held, '(%S+) (%d+)$')
  -- A take may arrive late, on a connection that its worker has given up, and even claim an action.
  if report == '' or tonumber(sequence) <= tonumber(held_sequence) then
    return {'job', started, call('HGET', state, 'job:' .. worker)}
  end
  reported = acked + call('RPUSH', reports, report)
  if not best or successors < best then best = successors end
  guard(queue, best, reported)
  call('HDEL', taken, worker)
end

local function nothing(status)
  local unacked = call('LLEN', reports)
  if unacked > 0 then ring('reports') end
  return {status, acked, acked + unacked}
end

local now = clock(found[5])
if claim == 'none' then return nothing('empty') end
if tonumber(string.match(found[3], '^%S+')) <= tonumber(now) then return nothing('unseated') end

local offer = call('ZRANGE', ready, 0, 0)[1]
if not offer then return nothing('empty') end
if string.sub(offer, 1, 1) ~= URGENT then
  if claim == 'urgent' or tonumber(now) >= tonumber(found[7] or 0) then return nothing('empty') end
  if call('HLEN', taken) >= tonumber(found[6] or 0) then return nothing('empty') end
  if best and string.sub(offer, 1, RANK_END) > best then return nothing('empty') end
end

local action, ticket = string.match(offer, '^%[(%d+),(%d+)', JOB_START)
call('ZREMRANGEBYRANK', ready, 0, 0)
call('HSET', taken, worker, action .. ' ' .. ticket .. ' ' .. now .. ' ' .. sequence)
call('HSET', state, 'job:' .. worker, offer)
-- While offers are plenty the dispatcher is left asleep, so that one commit serves many results.
if reported and call('ZCARD', ready) <= tonumber(found[8] or 0) then ring('reports') end
return {'job', now, offer}
