#!/bin/sh
# Sizes what Helm has rendered. The arguments go to `plimsoll render`.

# Helm 4 throws a plugin's standard error away, and with it the reason for any failure.
for visible in "/proc/$PPID/fd/2" /dev/tty; do
  # In a regular file, Helm would write over what is added.
  if [ ! -f "$visible" ] && (: >>"$visible") 2>/dev/null; then
    exec 2>>"$visible"
    break
  fi
done
exec plimsoll render - "$@"
