# shellcheck shell=sh disable=SC3067
# The remote command of a second session. $1 holds `link:` and the private directory, by which await.sh knows it in /proc.

PATH=$PATH:/usr/bin:/bin
# A start-up file may have taken stdin away.
[ -t 0 ] || [ "$SSH_ORIGINAL_COMMAND" ] || { [ -w "$SSH_TTY" ] && exec 0<>"$SSH_TTY" 1<>"$SSH_TTY"; }
_ps_dir=$(printf %b "${1#link:}")
cd -P "$_ps_dir" && [ "${PWD##*/}" = "${_ps_dir##*/}" ] && [ -O . ] && [ -p requests ] && exec /bin/sh link "$1" 2>/dev/null
# The user's session has ended, so this one may have been given its channel's number, and ssh would take our exit status
# for the user's. It ignores a signal.
kill -KILL $$
