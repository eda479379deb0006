# shellcheck shell=sh disable=SC2164,SC2015
# A login does not start where a start-up file has gone on the way here, or write where that has sent its output: a shell
# whose stderr is no terminal shows no prompt. What a forced command has set up must stay. ksh93 cannot write to a copy of stdin.

cd 2>/dev/null
[ -t 1 ] && [ -t 2 ] || [ "$SSH_ORIGINAL_COMMAND" ] || { [ -t 0 ] && exec 1<>/dev/tty 2>&1; }
