#!/usr/bin/env bash
# Runs every test: cargo's, then each tests/*/run, which needs programs from outside.
# shellcheck source=scripts/setup.sh
. "$(dirname "$0")/setup.sh"
need_rust
need jq jq
need python3 python3
need tmux tmux
[ "$(uname)" != Linux ] || { need systemd-analyze systemd && need bindfs bindfs; }
cargo test --workspace --locked
[ "$(id -u)" != 0 ] || cargo test --workspace --locked --test e2e -- --ignored as_root
for suite in tests/*/run; do
  NEXUS_BIN="$PWD/target/debug/nexus" "$suite"
done
