#!/usr/bin/env bash
# Builds a release for this machine's architecture: a static archive, the operator's image and its chart.
#
#   release.sh [DIR]    where to put them (default: dist)
#
# Needs Linux with glibc 2.34 or later, and Helm. PROFILE=dev makes a quick, slow one for tests.
set -euo pipefail
out=$(realpath -m "${1:-dist}")
cd "$(dirname "$(realpath "$0")")/.."
command -v helm >/dev/null || { echo "release.sh: install Helm first" >&2; exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Only the link differs from an ordinary build, so the dependencies are not compiled again.
built=$(cargo rustc --locked --profile "${PROFILE:-release}" --package plimsoll --bin plimsoll \
  --message-format json-render-diagnostics -- -C target-feature=+crt-static | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')

root=$work/plimsoll
binary=$root/bin/plimsoll
install -D --strip "$built" "$binary"
ln -s plimsoll "$root/bin/kubectl-plimsoll"
generate() { # PATH COMMAND...
  "$binary" "${@:2}" | install -D -m 644 /dev/stdin "$root/share/$1"
}
generate man/man1/plimsoll.1 man
generate bash-completion/completions/plimsoll completions bash
generate zsh/site-functions/_plimsoll completions zsh
generate fish/vendor_completions.d/plimsoll.fish completions fish
generate plimsoll/plimsoll.schema.json schema
cp -r LICENSE README.md docs examples integrations "$root/share/plimsoll"

version=$("$binary" --version | cut -d' ' -f2)
name=plimsoll-$version
mkdir -p "$out"
tar -C "$work" --sort name --owner 0 --group 0 -czf "$out/$name-linux-$(uname -m).tar.gz" plimsoll
tools/image.sh archive "$binary" "plimsoll:$version" >"$out/$name-image.tar"
helm package charts/plimsoll --version "$version" --app-version "$version" --destination "$out" >/dev/null
(cd "$out" && sha256sum "$name"-linux-*.tar.gz "$name-image.tar" "$name.tgz" | tee SHA256SUMS)
