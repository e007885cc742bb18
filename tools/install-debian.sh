#!/usr/bin/env bash
# Installs those of the Debian packages in pins/debian.txt that are missing. The tests and the benchmarks need them.
set -euo pipefail

missing=()
while read -r package; do
  [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
done <"$(dirname "$(realpath "$0")")/pins/debian.txt"

if ((${#missing[@]})); then
  [ $EUID = 0 ] || { echo "install-debian.sh: run this as root to install ${missing[*]}" >&2; exit 1; }
  apt-get update --quiet >&2
  DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends \
    --option DPkg::Lock::Timeout=120 "${missing[@]}" >&2
fi
