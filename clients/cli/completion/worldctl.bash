#!/bin/bash
# Completion of worldctl for bash. worldctl itself knows the candidates.

_worldctl() {
    local line=${COMP_LINE:0:COMP_POINT} typed=$2 answer candidate
    line=${line#"${line%%[![:space:]]*}"}
    mapfile -t answer < <("${1/#\~/$HOME}" __complete --line "${line#*[[:space:]]}" "$typed" 2>/dev/null)
    COMPREPLY=()
    if [[ ${answer[0]} == files ]]; then
        compopt -o default
        return
    fi
    for candidate in "${answer[@]:1}"; do
        COMPREPLY+=("$candidate")
        if [[ $candidate == *= || ${answer[0]} == query ]]; then compopt -o nospace; fi
    done
}

complete -F _worldctl worldctl
