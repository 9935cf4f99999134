#!/usr/bin/env bash
# Fuzzes the parsers: scripts/fuzz.sh [SECONDS [CHECK...]]. The checks are the folders of fuzz/seeds.
# Each gets SECONDS for wrong results, then half as long for time that grows faster than the input.
# shellcheck source=scripts/setup.sh
. "$(dirname "$0")/setup.sh"
need_rust
need c++ g++
command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
seconds=${1:-120}
checks=("${@:2}")
[ $# -gt 1 ] || checks=(fuzz/seeds/*/)

# The same versions as the product has. A sanitizer would need nightly Rust.
cp Cargo.lock fuzz/
for check in "${checks[@]}"; do
  NEXUS_CHECK=$(basename "$check")
  export NEXUS_CHECK
  corpus=fuzz/corpus/$NEXUS_CHECK
  mkdir -p "$corpus"
  run=(cargo fuzz run --sanitizer none --codegen-units 4 check "$corpus" "fuzz/seeds/$NEXUS_CHECK" -- -max_len=2048)
  "${run[@]}" -timeout=20 -max_total_time="$seconds"
  NEXUS_GROWTH=1 "${run[@]}" -timeout=120 -max_total_time=$((seconds / 2 + 1))
done
