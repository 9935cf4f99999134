#!/usr/bin/env bash
# Formatters, linters and type checkers for every language in the tree.
# shellcheck source=scripts/setup.sh
. "$(dirname "$0")/setup.sh"
need_rust
need_node_packages
cargo fmt --all --check
rustfmt --edition 2024 --check fuzz/src/main.rs
cargo clippy --workspace --all-targets --locked -- -D warnings

npx eslint .
npx tsc

need_python_packages
tools=target/python-tools
$tools/bin/ruff check .
$tools/bin/ruff format --check .
$tools/bin/mypy --strict --cache-dir target/mypy measure measure/run
git grep -lE '^#!/.*\b(ba)?sh$|^# shellcheck' -- ':!*.rs' ':!*.md' ':!fuzz/seeds' | xargs $tools/bin/shellcheck
