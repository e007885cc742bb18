# A `command` source runs only with --allow-exec. Without it the source is unread and the rest is evaluated. A build
# cached by an earlier run with the flag may be used, but nothing runs.
ask show | holds '.complete == false and (.unread | length) == 1 and [.workloads[].object.name] == ["api"]'
ask check >/dev/null
test ! -e ran
ask show --allow-exec | holds '.complete and .totals.pods == 4'
rm ran
ask show >/dev/null
test ! -e ran
