#!/usr/bin/env bash
# Installs the pinned tools and runs the end-to-end tests. Arguments go to the test runner, as filters.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."

tools/install-debian.sh
kubernetes=$(tools/install.sh kubernetes)
opentofu=$(tools/install.sh opentofu)
export PATH=$kubernetes:$PATH:$opentofu
cargo test --locked --workspace --test e2e -- --ignored --test-threads 1 "$@"
