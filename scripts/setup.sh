# shellcheck shell=bash
# Sourced by the other scripts: goes to the checkout, and installs whatever of their tools is missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"

# need PROGRAM DEBIAN_PACKAGE
need() {
  command -v "$1" >/dev/null && return
  if ! command -v apt-get >/dev/null; then
    echo "error: $1 is missing; install it and run this again" >&2
    exit 1
  fi
  local as_root=(env)
  [ "$(id -u)" = 0 ] || as_root=(sudo env)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2" >&2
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

# copy_rxjs DIR: a repository with real code in it, since this npm package ships its TypeScript.
copy_rxjs() {
  rm -rf "$1"
  mkdir -p "$1"
  cp -R node_modules/rxjs/{src,tsconfig.json,package.json} "$1"
  git -C "$1" init --quiet
  git -C "$1" add --all
}
