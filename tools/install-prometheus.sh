#!/usr/bin/env bash
# Unpacks prometheus and promtool from Debian's package, and prints their folder. Installing the package would start a server.
#
# conda-forge's package lacks promtool. They go to PLIMSOLL_TOOLS, as install.sh's tools do.
set -euo pipefail

version=2.42
folder=${PLIMSOLL_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/plimsoll-tools}/prometheus-$version
if [ ! -x "$folder/promtool" ]; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  download() { apt-get download --quiet "prometheus=$version.*" >&2; }
  download || { apt-get update --quiet >&2 && download; }
  dpkg-deb --extract prometheus_*.deb .
  install -D --target-directory "$folder" usr/bin/prometheus usr/bin/promtool
fi
echo "$folder"
