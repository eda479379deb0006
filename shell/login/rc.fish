# Runs after fish has read the user's configuration.

set -e _PS_START
set PATH (string match -v "*promptssh.*" $PATH)
for _ps_name in (string split " " $_PS_NAMES) +fish +tmux
    set -l name (string trim -lc + $_ps_name)
    switch $_ps_name
        case "+*"
            command -q $name; and not functions -q $name
        case promptssh
            true
        case "*"
            not type -q $name
            and complete -c $name -a "(promptssh +complete (commandline -opc) (commandline -ct)\"\")"
            # Scripts serve better: fish cannot run a function in the background, or two at once. But they end with the session.
            # And only a function can tell `why` the last status.
            and test -z "$_PS_BIN" -o -n "$TMUX" -o $name = why
    end
    and function $name -V _ps_name
        command env _PS_UP=$status /bin/sh -c 'eval "$_PS_CALL"' $_ps_name $argv
    end
end
set -e _ps_name
test -z "$_PS_BIN"; or set -a PATH $_PS_BIN
# `set` keeps the status of the command before it.
true
