-- A supervisor says for how long each of its workers may go on taking.
-- Answers the generation and, if the host has declared in it, the reports committed and made.
local generation, host = ARGV[3], ARGV[4]
local found = call('HMGET', state, 'run_id', 'generation', 'declared:' .. host, 'acked', 'clock')
if found[1] ~= run_id then return {0} end
if found[2] ~= generation or not found[3] then return {found[2]} end

local now = tonumber(clock(found[5]))
for i = 5, #ARGV, 3 do
  local expiry = ARGV[i + 2] == '0' and 0 or now + ARGV[i + 2]
  call('HSET', state, 'seat:' .. ARGV[i], string.format('%.3f %s %s', expiry, host, ARGV[i + 1]))
end
return {generation, found[4], found[4] + call('LLEN', reports)}
