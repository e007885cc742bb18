#!/usr/bin/env bash
# Runs every case.sh under the given folders, each in a fresh copy of its own folder, and lists those that fail.
#
#   PLIMSOLL=target/debug/plimsoll tools/cases.sh crates/plimsoll/tests/cases/projects
#
# A case's first comment says what is right, and why. It runs under `bash -euo pipefail`, with the four functions below.
set -uo pipefail

# The command's JSON, whether or not it found errors. Fails if the command could not run.
ask() {
  local status=0
  plimsoll "$@" --format json || status=$?
  ((status <= 1))
}

# Fails unless the jq expression is true of standard input. `q` turns a quantity into a number.
holds() {
  local input
  input=$(cat)
  # shellcheck disable=SC2016
  local q='def q: tostring | capture("^(?<n>[0-9.]+(e[0-9]+)?)(?<u>.*)$") | (.n | tonumber) * ({"": 1, m: 0.001, k: 1e3,
    M: 1e6, G: 1e9, T: 1e12, Ki: 1024, Mi: 1048576, Gi: 1073741824, Ti: 1099511627776}[.u]) * 1e6 | round / 1e6;'
  [[ -n $input ]] && jq -e "$q $1" <<<"$input" >/dev/null && return
  printf 'does not hold: %s\nof: %.1500s\n' "$1" "$input" >&2
  return 1
}

# Fails unless the command ends with this status.
exits() {
  local want=$1 status=0
  shift
  "$@" || status=$?
  ((status == want)) && return
  echo "exit $status, not $want: $*" >&2
  return 1
}

# Commits the folder as it is, for cases that compare with a revision.
commit() {
  git init -q -b main . && git add -A && git -c user.name=case -c user.email=case@example.com commit -qm case
}
export -f ask holds exits commit

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
ln -s "$(realpath "$(command -v "${PLIMSOLL:-plimsoll}")")" "$scratch/bin/plimsoll" || exit 2
export PATH=$scratch/bin:$PATH KUBECONFIG=/dev/null NO_COLOR=1 XDG_CACHE_HOME=$scratch/cache

total=0 failed=0
while IFS= read -r script; do
  total=$((total + 1))
  folder=$(dirname "$script")
  cp -a "$folder" "$scratch/$total"
  chmod -R u+w "$scratch/$total"
  mv "$scratch/$total/case.sh" "$scratch/case.sh"
  if ! (cd "$scratch/$total" && timeout 120 bash -euo pipefail "$scratch/case.sh") </dev/null >"$scratch/log" 2>&1; then
    failed=$((failed + 1))
    echo "fails: $folder"
    tail -n 12 "$scratch/log" | cut -c1-400 | sed 's/^/    /'
  fi
done < <(find "$@" -name case.sh | sort)
echo "$((total - failed)) of $total cases hold"
((total > 0 && failed == 0))
