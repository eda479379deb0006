# shellcheck shell=sh disable=SC2086,SC2154
# The shell's parent. It alone holds `life` and `requests` open, so the janitor and the relay see its end, however it ends.

_ps_dir=$_PS_DIR
# What `kill 0` or Ctrl-C sends to the whole group is for the user's command to act on.
_ps_signals="INT QUIT TERM USR1 USR2"
echo $$ >"$_ps_dir/pid"
exec 8<>"$_ps_dir/life"
(
  trap "" HUP TSTP $_ps_signals
  unset TMOUT
  cd "$_ps_dir" || exit
  _ps_watch &
  read -r _ps_pid
  # A hang-up reaches the session's leader, which under plain ssh is the shell.
  read -r _ps_line || kill -HUP "$_ps_pid"
  _ps_clean
) <"$_ps_dir/life" 8>&- >/dev/null 2>&1 &
exec 9<>"$_ps_dir/requests"
# The greeting. The client opens no channel before it.
printf "\033_%s\a" "$_ps_nonce$_ps_dir" >&2

trap : $_ps_signals
# Only what sh says on stderr tells a shell that was killed from one that exited with the same number.
exec 7>&2 2>"$_ps_dir/died"
# ksh passes on only the descriptors that a command names.
(exec sh "$_ps_dir/start" "" "$1" parent 2>&7 6>&8 7>&- 8>&- 9>&-)
_ps_status=$?
[ -s "$_ps_dir/died" ] && _ps_count=$((_ps_status - 128)) || _ps_count=0
echo >&8
exec 8>&- 9>&-
wait
[ $_ps_count -gt 0 ] && trap - $_ps_count && kill -$_ps_count $$
exit $_ps_status
