# shellcheck shell=sh disable=SC2164,SC2015,SC2166
# A login does not start where a start-up file has gone on the way here, or use the streams that it has redirected: the
# shell would show no prompt, or end at once. What a forced command has set up must stay. tmux refuses /dev/tty.
# Once nothing holds the terminal, sshd stops reading it. The shell then ends unheard, and the client offers a plain login.

# As in reset.sh, for which there is no room here.
set +Ceuf
unset -f cd rm
cd 2>&-
[ -t 0 -a -t 1 -a -t 2 ] || [ "$SSH_ORIGINAL_COMMAND" ] ||
  { [ -t 0 -o -t 1 -o -t 2 -o -p /dev/fd/1 ] && [ -w "$SSH_TTY" ] && exec 0<>"$SSH_TTY" >&0 2>&1; }
