# shellcheck shell=sh disable=SC2317,SC2086,SC2154,SC1091
# The shell's parent, in the private directory. It alone holds `life` and `requests` open, so the janitor and the relay
# see its end, however it ends. $1 is the user's directory, and descriptor 6 is the session's stderr.

# The client takes these messages out of ssh's output.
_ps_tell() {
  printf "\033_%s\a" "$_ps_nonce$1" >&6
}

_ps_connect() {
  mv socket taken && rm -f up down && mkfifo up down || return
  { socat - UNIX:taken || nc -U taken || ncat -U taken || echo unconnected 1<>life; } <up >down &
  /bin/sh link >up <down
}

# Reads `life`: the shell's id, then what callers want, then `exit`. End of file in its place is a hang-up.
_ps_janitor() {
  trap "" HUP PIPE TSTP TTOU $_ps_signals
  unset TMOUT
  PATH=$PATH:/usr/bin:/bin
  while read -r _ps_event; do
    case $_ps_event in
      [0-9]*) _ps_shell_pid=$_ps_event ;;
      connect) (exec 6>&- && _ps_connect) & ;;
      exit) _ps_shell_pid= && break ;;
      *) _ps_tell "$_ps_event" ;;
    esac
  done
  # A hang-up reaches the session's leader, which under plain ssh is the shell.
  kill -HUP $_ps_shell_pid
  _ps_clean
  _ps_tell bye
}

# With `life` closed, the janitor removes the directory.
_ps_fall_back() {
  [ -s unstarted ] && _ps_read_files && exec 2>&6 5<&- 6>&- 8>&- 9>&- && eval "$_ps_plain"
}

# What `kill 0` or Ctrl-C sends to the whole group is for the user's command to act on.
_ps_signals="INT QUIT TERM USR1 USR2"
# sh exits when it cannot fork. `start` empties the file `unstarted` as it hands over to the shell.
trap _ps_fall_back 0
exec 8<>life
(_ps_janitor) <life 8>&- >/dev/null &
exec 9<>requests

trap : $_ps_signals
# Only what sh says on stderr tells a shell that was killed from one that exited with the same number.
exec 2>died 5<&0
(. ./scripts) 2>/dev/null | (
  # session.sh brings back the environment that sshd gave.
  [ -s environ ] && PATH=$PATH:/usr/bin:/bin _ps_env="env -i"
  # ksh passes on only the descriptors that a command names.
  exec $_ps_env /bin/sh main "$1" session 2>/dev/null 5<&5 7>&6 6>&- 8>&- 9>&-
)
_ps_status=$?
[ -s unstarted ] && [ $_ps_status -lt 128 ] && exit
trap - 0
[ -s died ] && _ps_signal=$((_ps_status - 128)) || _ps_signal=0
echo exit >&8
exec 8>&- 9>&-
wait
[ $_ps_signal -gt 0 ] && trap - $_ps_signal && kill -$_ps_signal $$
exit $_ps_status
