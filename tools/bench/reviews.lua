-- For wrk: posts each line of a file in turn, and ends with a line of JSON. An answer with no patch is a failure.
local requests, sent, threads = {}, 0, {}
failed = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body))
  end
end

function request()
  sent = sent % #requests + 1
  return requests[sent]
end

function response(_, _, body)
  if not body:find("JSONPatch", 1, true) then
    failed = failed + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"rate": %f, "p50": %f, "p99": %f, "failed": %d}',
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1000,
    latency:percentile(99) / 1000,
    threads[1]:get("failed") + errors.connect + errors.read + errors.write + errors.timeout
  ))
end
