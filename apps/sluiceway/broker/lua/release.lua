-- A supervisor frees the seat of a worker whose whole process tree it has seen dead.
if not holds('generation', ARGV[3]) then return redis.error_reply('STALE') end
vacate(unpack(ARGV, 4, 8))
return call('HGET', state, 'acked') + call('LLEN', reports)
