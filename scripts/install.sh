#!/usr/bin/env bash
# Installs Nexus for this user, from a checkout or from a release archive, or takes it out again.
set -euo pipefail

usage() {
  cat <<'END'
Usage: install.sh [OPTIONS]

Installs nexus and nexusd with their man pages and completions, adds Nexus to each agent host
that it finds, starts the service, and runs `nexus doctor`. Run it again to upgrade.

  --prefix DIR       Install under DIR [default: ~/.local]
  --from DIR         Take the two programs from DIR instead of building them
  --no-hosts         Leave the agent hosts alone, and run no doctor
  --no-service       Write no service; nexus starts the daemon when it is needed
  --no-modify-path   Leave the shell's start-up file alone
  --files-only       All three of the above
  --uninstall        Undo all of this, and take the git hook out of each registered repository
END
}

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 2
}

here=$(cd "$(dirname "$0")" && pwd)
prefix=$HOME/.local from='' hosts=yes service=yes path=yes doctor=yes action=install
# An installed copy of this script knows its own prefix.
[ ! -f "$here/installed-files" ] || prefix=${here%/share/nexus}
while [ $# -gt 0 ]; do
  case $1 in
    --prefix=* | --from=*) set -- "$1" "${1%%=*}" "${1#*=}" "${@:2}" ;;
    --prefix | --from)
      [ -n "${2:-}" ] || fail "$1 needs a folder" "see --help"
      case $2 in /*) folder=$2 ;; \~/*) folder=$HOME/${2#*/} ;; *) folder=$PWD/$2 ;; esac
      if [ "$1" = --prefix ]; then prefix=${folder%/}; else from=$folder; fi
      shift
      ;;
    --no-hosts) hosts='' doctor='' ;;
    --no-service) service='' ;;
    --no-modify-path) path='' ;;
    --files-only) hosts='' service='' path='' doctor='' ;;
    --uninstall) action=uninstall ;;
    -h | --help) usage && exit ;;
    *) fail "there is no option $1" "see --help" ;;
  esac
  shift
done

nexus=$prefix/bin/nexus
record=$prefix/share/nexus/installed-files
path_mark="# added by the installer of Nexus"
fish_file=${XDG_CONFIG_HOME:-$HOME/.config}/fish/conf.d/nexus.fish

find_programs() {
  if [ -n "$from" ]; then
    :
  elif [ -x "$here/bin/nexus" ]; then
    from=$here/bin
  elif [ -f "$here/setup.sh" ]; then
    # shellcheck source=scripts/setup.sh
    (. "$here/setup.sh" && need_rust && cargo build --release --locked --target-dir target)
    from=$here/../target/release
  fi
  [ -x "$from/nexus" ] && [ -x "$from/nexusd" ] ||
    fail "there are no nexus and nexusd in ${from:-$here}" "run this from a checkout or an unpacked archive"
}

# put FILE MODE: writes standard input to FILE under the prefix. A rename replaces even a running program.
put() {
  mkdir -p "$(dirname "$prefix/$1")"
  echo "$1" >>"$record"
  cat >"$prefix/$1.new"
  chmod "$2" "$prefix/$1.new"
  mv -f "$prefix/$1.new" "$prefix/$1"
}

install_files() {
  [ ! -e "$nexus" ] || [ -e "$record" ] || [ -e "$prefix/bin/nexusd" ] ||
    fail "$nexus is some other program" "move it, or choose another --prefix"
  mkdir -p "$prefix/share/nexus" || fail "cannot write in $prefix" "choose another --prefix"
  put bin/nexusd 755 <"$from/nexusd"
  put bin/nexus 755 <"$from/nexus"
  put share/nexus/install.sh 755 <"$here/$(basename "$0")"
  "$nexus" completions bash | put share/bash-completion/completions/nexus 644
  "$nexus" completions zsh | put share/zsh/site-functions/_nexus 644
  "$nexus" completions fish | put share/fish/vendor_completions.d/nexus.fish 644
  local pages page
  pages=$(mktemp -d)
  "$nexus" manual --man "$pages" >/dev/null
  for page in "$pages"/*.1; do put "share/man/man1/${page##*/}" 644 <"$page"; done
  rm -r "$pages"
  sort -u -o "$record" "$record"
  echo "Installed $("$nexus" --version) in $prefix."
}

path_line() {
  printf 'export PATH=%q:"%s" %s\n' "$prefix/bin" "\$PATH" "$path_mark"
}

add_to_path() {
  local file
  case ${SHELL:-}:$(uname) in
    */zsh:*) file=${ZDOTDIR:-$HOME}/.zshrc ;;
    */fish:*) file=$fish_file ;;
    */bash:Linux) file=$HOME/.bashrc ;;
    */bash:*) file=$HOME/.bash_profile && [ -e "$file" ] || file=$HOME/.profile ;;
    *) file=$HOME/.profile ;;
  esac
  if ! grep -qsxF "$(path_line)" "$file"; then
    mkdir -p "$(dirname "$file")"
    [ ! -s "$file" ] || [ -z "$(tail -c 1 "$file")" ] || echo >>"$file"
    path_line >>"$file"
  fi
  echo "$file puts $prefix/bin on the PATH of each new shell."
  PATH=$prefix/bin:$PATH
}

install() {
  find_programs
  install_files
  case :$PATH: in *":$prefix/bin:"*) ;; *) [ -z "$path" ] || add_to_path ;; esac
  # What follows is about this user, and not about whichever repository the script was started in.
  cd /
  [ -z "$hosts" ] || "$nexus" install
  if [ -n "$service" ]; then
    "$nexus" service install
    "$nexus" daemon start
  fi
  [ -z "$doctor" ] || "$nexus" doctor
}

remove_from_path() {
  local file
  for file in "${ZDOTDIR:-$HOME}/.zshrc" "$fish_file" "$HOME"/.{bashrc,bash_profile,profile}; do
    grep -qsxF "$(path_line)" "$file" || continue
    # Written through the name, which keeps a link and the mode. The copy stays if that fails.
    cp "$file" "$file.before-nexus"
    LC_ALL=C grep -avxF "$(path_line)" "$file.before-nexus" >"$file" || [ $? = 1 ]
    rm "$file.before-nexus"
    [ -s "$file" ] || [ -L "$file" ] || rm "$file"
  done
}

# Only what Nexus can make again. The output of jobs and copies of edited settings stay.
remove_state() {
  local state=${XDG_STATE_HOME:-$HOME/.local/state}/nexus cache=${XDG_CACHE_HOME:-$HOME/.cache}/nexus
  [ "$(uname)" != Darwin ] || state="$HOME/Library/Application Support/nexus" cache=$HOME/Library/Caches/nexus
  [ -z "${NEXUS_HOME:-}" ] || state=$NEXUS_HOME cache=$NEXUS_HOME/cache
  rm -rf "${cache:?}"/{sled*,sealed-by} "${state:?}"/{{daemon,install,jobs,repos,start}.lock,{daemon,installed,pages}.json,markers,nexusd.log*,open,replaced-by,repos}
  rmdir "$cache" "$state" 2>/dev/null || :
  [ ! -d "$state" ] || echo "Left $state, which holds records that you may want."
}

uninstall() {
  [ -f "$record" ] || fail "this script has installed nothing in $prefix" "pass the --prefix that it was installed with"
  local root file
  cd /
  "$nexus" --no-daemon repos list --limit 0 | sed -n 's|^[a-z]* *\(/.*\)|\1|p' | while IFS= read -r root; do
    [ ! -e "$root/.git" ] || { printf '%s: ' "$root" && "$nexus" -C "$root" init --remove </dev/null; } || :
  done
  "$nexus" uninstall
  "$nexus" service uninstall
  "$nexus" daemon stop
  remove_from_path
  remove_state
  cd "$prefix"
  { cat "$record" && echo share/nexus/installed-files; } | while IFS= read -r file; do
    rm -f "$file"
    rmdir -p "$(dirname "$file")" 2>/dev/null || :
  done
  echo "Nexus is uninstalled. Plans and lessons in your repositories were left alone."
}

"$action"
