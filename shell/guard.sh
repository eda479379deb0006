# shellcheck shell=sh
# Runs on the user's machine beside ssh, and tidies up even if promptssh is killed. $1 is a private directory, or empty.
# It reads ssh's process id, then `exited` or `killed`. End of file in their place means that promptssh has died.

trap '' HUP INT QUIT TERM PIPE
_ps_modes=$(stty -g </dev/tty)
_ps_ending=exited
if read -r _ps_pid _ps_relayed && ! read -r _ps_ending; then
  kill "$_ps_pid"
  [ -z "$_ps_relayed" ] || _ps_ending=killed
fi
[ "$_ps_ending" != killed ] || stty "$_ps_modes" </dev/tty
[ -z "$1" ] || rm -rf "$1"
