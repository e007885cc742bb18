#!/usr/bin/env bash
# Installs the pinned tools that tests, linters and benchmarks use, and prints the folder of their programs.
#
#   install.sh GROUP    a file in tools/pins, without its ending
#
# Tools go to PLIMSOLL_TOOLS (default: plimsoll-tools in the user's cache folder). Needs micromamba.
set -euo pipefail

pins=$(dirname "$(realpath "$0")")/pins/${1:?name a group from tools/pins}.txt
command -v micromamba >/dev/null || { echo "install.sh: install micromamba first: https://mamba.readthedocs.io" >&2; exit 1; }

# The folder is named after the pins, so changing one gives a fresh install.
prefix=${PLIMSOLL_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/plimsoll-tools}/$1-$(sha256sum <"$pins" | cut -c-12)
if [ ! -e "$prefix/.complete" ]; then
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge --file "$pins" >&2
  touch "$prefix/.complete"
fi
echo "$prefix/bin"
