# Completion of worldctl for fish. worldctl itself knows the candidates.

function __worldctl_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l typed (commandline -ct | string unescape)
    set -l answer (worldctl __complete $words "$typed" 2>/dev/null)
    if test "$answer[1]" = files
        __fish_complete_path "$typed"
    else
        string join \n -- $answer[2..]
    end
end

complete -c worldctl -f -a '(__worldctl_complete)'
