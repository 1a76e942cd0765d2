-- wrk's side of load.py. Its arguments are a file of bodies, each written as LENGTH:BYTES, and any paths.

local requests, sent = {}, 0
local worker

-- Global, so that done() can read it. wrk's own count would pass a redirect as a success.
refused = 0

function setup(thread)
  worker = thread
end

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for length in function() return file:read("*n") end do
    local body = file:read(length + 1):sub(2)
    local path = #args > 1 and args[#requests % (#args - 1) + 2] or nil
    table.insert(requests, wrk.format("POST", path, nil, body))
  end
  file:close()
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function response(status)
  if status > 299 then refused = refused + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests": %d, "per_second": %f, "p50_ms": %f, "p99_ms": %f, "failed": %d}',
    summary.requests,
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3,
    worker:get("refused") + errors.connect + errors.read + errors.write + errors.timeout
  ))
end
