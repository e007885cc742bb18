#!/usr/bin/env bash
# Installs the pinned tools and runs the end-to-end tests. Arguments go to the test runner, as filters.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."

tools/install-debian.sh
kubernetes=$(tools/install.sh kubernetes)
export PATH=$kubernetes:$PATH
cargo test --locked --workspace --test e2e -- --ignored --test-threads 1 "$@"
