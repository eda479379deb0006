function __promptssh_complete
    set -l typed (commandline -ct)
    set -l candidates (command promptssh completions --for -- (commandline -opc) "$typed" 2>/dev/null)
    if set -q candidates[1]
        printf '%s\n' $candidates
    else
        __fish_complete_path "$typed"
    end
end
for name in COMMANDS
    complete -c $name -f -a '(__promptssh_complete)'
end
