# Read by bash before a gate. Whenever a command or a part of a pipe has failed, it adds a record to the file $1:
# the exit codes, the next command, and the last ones from newest to oldest.
nexus_report=$1 nexus_ran=('') nexus_shell=$BASH_SUBSHELL nexus_room=$2
set --

nexus_note() {
    local IFS=' '
    ((nexus_room-- <= 0)) || printf '%s\0' "${*:2}" "$1" "${nexus_ran[@]}" $'\036' >>"$nexus_report"
}

nexus_saw() {
    # A function or a sourced file counts as one command.
    [[ ${#FUNCNAME[@]} = 1 ]] || return 0
    [[ ${*:2:$#-2} != *[1-9]* ]] || nexus_note "${@:1:$#-1}"
    nexus_ran=("$1" "${nexus_ran[@]:0:15}")
    if [[ $nexus_shell != "$BASH_SUBSHELL" ]]; then
        nexus_shell=$BASH_SUBSHELL
        trap '{ :; } 2>/dev/null' EXIT
        # A subshell with one command becomes that command, and runs no more traps.
        nexus_note "$1" -1
    fi
}

# The commands after it must not run in the wrong folder.
cd() {
    builtin cd "$@" && return
    [[ ${#FUNCNAME[@]} = 1 ]] && exit 1
}

# Any EXIT trap sets off the DEBUG trap once more, for the last command. `$_` is passed so that it keeps its value.
nexus_watch='{ nexus_saw "$BASH_COMMAND" "$?" "${PIPESTATUS[@]}" "$_"; } 2>/dev/null'
trap '{ :; } 2>/dev/null' EXIT
set -T
if [[ $BASH_VERSION < 5 && $BASH_EXECUTION_STRING = *PIPESTATUS* ]]; then
    # A trap of an old bash overwrites PIPESTATUS.
    printf '\0\036\0' >>"$nexus_report"
else
    trap "$nexus_watch" DEBUG
fi
