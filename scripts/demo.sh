#!/usr/bin/env bash
# Builds Nexus and prints a blast report on the source of rxjs.
# shellcheck source=scripts/setup.sh
. "$(dirname "$0")/setup.sh"
need_rust
need_node_packages
cargo build --locked
copy_rxjs target/rxjs
target/debug/nexus --no-daemon -C target/rxjs blast 'src/internal/util/isFunction.ts#isFunction'
