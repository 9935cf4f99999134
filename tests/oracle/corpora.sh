# shellcheck shell=bash
# Sourced by `run`. Each function fills the empty folder that it is given with real code at a pinned version.

copy_scrapy() {
  local archive=$1.download
  target/python-tools/bin/pip download --quiet --disable-pip-version-check --no-deps --no-binary scrapy \
    --dest "$archive" scrapy==2.13.3
  tar -xf "$archive"/*.tar.gz -C "$1" --strip-components 1
}

# The `go` command, from the sources that come with the pinned toolchain.
copy_go_command() {
  cp -R "$(go env GOROOT)"/src/cmd/{go,go.mod} "$1"
  rm -rf "$1/go/testdata"
}

copy_lsm_tree() {
  local version=2.10.4 unpacked
  # This downloads the crate, whose own lock file pins what it depends on.
  cargo info --quiet lsm-tree@$version >/dev/null
  unpacked=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"lsm-tree-$version")
  cp -R "${unpacked[0]}/." "$1"
  # Otherwise cargo takes it for a stray member of the workspace around it.
  printf '\n[workspace]\n' >>"$1/Cargo.toml"
}

# Source packages are listed in a folder of their own, which leaves the system's settings alone.
copy_jsoup() {
  local apt=$1.download
  local own=(-qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$apt/lists"
    -o Dir::Cache="$apt" -o APT::Sandbox::User="$(id -un)")
  mkdir -p "$apt/lists/partial"
  # shellcheck disable=SC2016 # apt fills these in.
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' |
    grep -E '/(debian|ubuntu)/ ' | sort -u >"$apt/sources.list"
  apt-get "${own[@]}" update
  (cd "$apt" && apt-get "${own[@]}" source --download-only jsoup=1.15.3-1 >/dev/null)
  tar -xf "$apt"/*.orig.tar.* -C "$1" --strip-components 1
}
