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

need python3 python3
tools=target/python-tools
[ -x $tools/bin/pip ] || python3 -m venv $tools || { need pyvenv python3-venv && python3 -m venv $tools; }
$tools/bin/pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
$tools/bin/ruff check .
$tools/bin/ruff format --check .
$tools/bin/mypy --strict --cache-dir target/mypy scripts
git grep -lE '^#!/.*\b(ba)?sh$|^# shellcheck' -- ':!*.rs' ':!*.md' ':!fuzz/seeds' | xargs $tools/bin/shellcheck
