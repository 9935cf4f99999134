# shellcheck shell=bash
# Sourced by the other scripts: goes to the checkout, and installs whatever of their tools is missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"

# need PROGRAM DEBIAN_PACKAGE [more for apt-get install]
need() {
  command -v "$1" >/dev/null && return
  if ! command -v apt-get >/dev/null; then
    echo "error: $1 is missing; install it and run this again" >&2
    exit 1
  fi
  local as_root=(env)
  [ "$(id -u)" = 0 ] || as_root=(sudo env)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${@:2}" >&2
}

need_rust() {
  need cc build-essential
  need make make
  need git git
  command -v cargo >/dev/null && return
  need curl curl
  curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path >&2
}

need_node_packages() {
  need npm npm
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts --no-audit --no-fund --silent
}

# Puts scripts/requirements.txt into target/python-tools.
need_python_packages() {
  need python3 python3
  local tools=target/python-tools
  [ -x $tools/bin/pip ] || python3 -m venv $tools || { need pyvenv python3-venv && python3 -m venv $tools; }
  $tools/bin/pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
}

# Puts a pinned Go first on the PATH. Debian 12's is too old for the oracle.
need_go() {
  local version=1.26.3
  local prefix=$PWD/target/go-$version
  if [ ! -x "$prefix/bin/go" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "error: Go $version is missing; install micromamba, or unpack Go into $prefix, and run this again" >&2
      exit 1
    fi
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge go-nocgo=$version >&2
  fi
  unset GOROOT
  PATH="$prefix/bin:$PATH"
}

# Sets RUST_ANALYZER to the toolchain's own if that is complete, and else to Debian's.
need_rust_analyzer() {
  need_rust
  export RUST_ANALYZER=rust-analyzer
  [ -d "$(rustc --print sysroot)/lib/rustlib/src" ] && rust-analyzer --version &>/dev/null && return
  export RUST_ANALYZER=/usr/bin/rust-analyzer RUST_SRC_PATH=/usr/lib/rustlib/src/rust/library
  # It recommends Debian's cargo and conflicts with Debian's rustup: neither may displace the toolchain in use.
  need $RUST_ANALYZER rust-web-analyzer rust-web-src --no-install-recommends --no-remove
}

# copy_rxjs DIR: a repository with real code in it, since this npm package ships its TypeScript.
copy_rxjs() {
  rm -rf "$1"
  mkdir -p "$1"
  cp -R node_modules/rxjs/{src,tsconfig.json,package.json} "$1"
  git -C "$1" init --quiet
  git -C "$1" add --all
}
