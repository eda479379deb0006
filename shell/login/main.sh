# shellcheck shell=sh disable=SC2154,SC1091
# The shell's parent. It alone holds `life` and `requests` open, so the janitor and the relay see its end, however it ends.

_ps_dir=$_PS_DIR
echo $$ >"$_ps_dir/pid"
exec 8<>"$_ps_dir/life"
(
  trap "" HUP INT QUIT TERM TSTP
  unset TMOUT
  cd "$_ps_dir" || exit
  . ./watch &
  read -r _ps_pid
  # A hang-up reaches the session's leader, which under plain ssh is the shell.
  read -r _ps_line || kill -HUP "$_ps_pid"
  . ./clean
) <"$_ps_dir/life" 8>&- >/dev/null 2>&1 &
exec 9<>"$_ps_dir/requests"
_ps_greet "$_ps_dir"

trap _ps_signal=1 INT QUIT
# Only what sh says on stderr tells a shell that was killed from one that exited with the same number.
exec 7>&2 2>"$_ps_dir/died"
sh "$_ps_dir/start" "" "$1" parent
_ps_status=$?
[ -s "$_ps_dir/died" ] && _ps_signal=1
echo >&8
exec 8>&- 9>&-
wait
trap - INT QUIT
[ "$_ps_signal" ] && [ $_ps_status -gt 128 ] && kill -$((_ps_status - 128)) $$
exit $_ps_status
