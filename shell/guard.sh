# shellcheck shell=sh
# Runs on the user's machine beside ssh, and tidies up even if promptssh is killed. $1 is a private directory, or empty.
# It reads ssh's process id, then `exited` or `killed`. End of file in their place means that promptssh has died.

trap '' HUP INT QUIT TERM PIPE
[ -z "$1" ] || mkfifo "$1/output"
echo ready
modes=$(stty -g </dev/tty)
read -r pid && { read -r ending || kill "$pid"; }
[ "${ending-}" != killed ] || stty "$modes" </dev/tty
[ -z "$1" ] || rm -rf "$1"
