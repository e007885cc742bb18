# `ignore_changes` cannot be conditional. Where a caller may turn autoscaling off, adding it
# freezes that caller's fixed pool, so `--fix` leaves the module alone. A pool that is always
# autoscaled is still fixed.
ask check --fix modules/pool >/dev/null
exits 1 grep ignore_changes modules/pool/main.tf
ask check --fix root >/dev/null
grep -q ignore_changes root/main.tf
