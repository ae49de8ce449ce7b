-- Put before every script. The keys, under the installation's prefix:
--
--   state      hash    generation, run_id, epoch: what this Redis is good for, and who leads
--                      acked: how many reports have been committed and trimmed
--                      declared:HOST; seat:WORKER = "expiry host queue"; job:WORKER
--                      limit:Q, until:Q, low:Q: a queue type's gate; guard:Q, mark:Q: see `guard`
--   reports    list    results, oldest first
--   bell       zset    why the dispatcher should wake
--   ready:Q    zset    offers in execution order: order, guard and job in one string
--   taken:Q    hash    WORKER = "action ticket started sequence"
--   wake:Q     list    a token for each worker that should try a take
--   duty:Q     set     the workers that are in a shift
local prefix, run_id = ARGV[1], ARGV[2]
local state, reports = prefix .. 'state', prefix .. 'reports'
local call = redis.call
local RANK_END, JOB_START, URGENT = 20, 54, '!'

-- One clock for all hosts. A test may put its own in the state.
local function clock(given)
  if given then return given end
  local time = call('TIME')
  return string.format('%d.%06d', time[1], time[2])
end

local function ring(why)
  call('ZADD', prefix .. 'bell', 0, why)
end

-- Whether this Redis has the given generation or epoch, and has not been restarted since it got it.
local function holds(field, value)
  local found = call('HMGET', state, 'run_id', field)
  return found[1] == run_id and found[2] == value
end

-- Until report number `mark` is committed, no offer that comes after `rank` may be taken.
local function guard(queue, rank, mark)
  call('HSET', state, 'guard:' .. queue, rank, 'mark:' .. queue, mark)
end

-- Free a dead worker's seat. What it held ends as `report` if that is the same attempt, else as `result`.
local function vacate(worker, queue, attempt, report, result)
  local taken = prefix .. 'taken:' .. queue
  local held = call('HGET', taken, worker)
  if held then
    local action, ticket, started = string.match(held, '^(%d+) (%d+) (%S+)')
    if action .. ' ' .. ticket ~= attempt then
      report = string.format('[%s,%s,%s,%s,0,%s]', action, ticket, cjson.encode(worker), started, result)
    end
    local mark = call('HGET', state, 'acked') + call('RPUSH', reports, report)
    call('HDEL', taken, worker)
    -- The end of this action may halt its process, whose other actions may be on offer.
    guard(queue, string.rep('0', RANK_END), mark)
  end
  call('HDEL', state, 'seat:' .. worker, 'job:' .. worker)
  call('SREM', prefix .. 'duty:' .. queue, worker)
  ring('seats')
end
