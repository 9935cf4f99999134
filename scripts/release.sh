#!/usr/bin/env bash
# Builds the release archive for this system into target/dist, or into the folder given, and prints its path.
# With NEXUS_BIN set, it packs that nexus and the nexusd beside it instead of building them.
out=${1:-}
[ -z "$out" ] || out=$(mkdir -p "$out" && cd "$out" && pwd) || exit
# shellcheck source=scripts/setup.sh
. "$(dirname "$0")/setup.sh"
out=${out:-$PWD/target/dist}
if [ -z "${NEXUS_BIN:-}" ]; then
  need_rust
  # The allocator refuses pages larger than it was built for, and those of ARM kernels can be 64 KiB.
  [ "$(uname -m)" != aarch64 ] || export JEMALLOC_SYS_WITH_LG_PAGE=16
  cargo build --release --locked --target-dir target
  NEXUS_BIN=$PWD/target/release/nexus
fi

version=$("$NEXUS_BIN" --version)
name=nexus-${version#nexus }-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]')
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

scripts/install.sh --files-only --prefix "$stage/$name" --from "$(dirname "$NEXUS_BIN")" >/dev/null
rm -r "$stage/$name/share/nexus"
cp -R scripts/install.sh systemd launchd docs LICENSE "$stage/$name"
find . -maxdepth 1 \( -name README.md -o -name CHANGELOG.md \) -exec cp {} "$stage/$name" \;

mkdir -p "$out"
cd "$out"
COPYFILE_DISABLE=1 tar -czf "$name.tar.gz" -C "$stage" "$name"
if command -v sha256sum >/dev/null; then sha256sum "$name.tar.gz"; else shasum -a 256 "$name.tar.gz"; fi >"$name.tar.gz.sha256"
echo "$out/$name.tar.gz"
