# shellcheck shell=sh disable=SC2015,SC2154,SC2317,SC2086,SC3013,SC3067
# One call, in the process that the user started, after finder.sh and await.sh. docs/maintainers/channel-protocol.md
# describes the lines. The working directory is the private one. Descriptor 8 is the user's stdin and 9 is this call's pipe.

unset TMOUT
_ps_name=${0##*/}
_ps_link=$_ps_relay
_ps_umask=$(umask)
# The directory keeps others out, and the relay must be able to read what a root shell writes.
umask 0

# Arguments: a file, its size, a verb and its words.
_ps_send_file() {
  [ -p requests ] && echo "$_ps_link $1 $2 $_ps_id $3" 1<>requests
} 2>/dev/null

_ps_send() {
  _ps_send_file - - "$*"
}

_ps_measure() {
  _ps_size=$(wc -c <"$1") && _ps_size=${_ps_size##* }
}

# sh exits by itself when it cannot fork, so this is also the EXIT trap.
_ps_leave() {
  trap - 0
  kill $_ps_watchdog
  for _ps_entry in $_ps_jobs; do
    [ -e "$_ps_id.${_ps_entry%:*}.done" ] || { kill -0 ${_ps_entry#*:} && (_ps_stop ${_ps_entry#*:}); }
  done
  _ps_send gone
} 2>/dev/null

_ps_fail() {
  _ps_leave
  echo "promptssh: $1" >&2
  exit 1
}

# Dying of the signal itself lets the user's shell break out of a loop.
_ps_die() {
  _ps_leave
  trap - "$1"
  kill "-$1" $$
}

_ps_interrupted() {
  if [ "$_ps_catching" = 1 ]; then _ps_send interrupt; else _ps_die INT; fi
}

_ps_cancel() {
  for _ps_entry in $_ps_jobs; do
    [ "${_ps_entry%:*}" = "$1" ] && [ ! -e "$_ps_id.$1.done" ] && _ps_stop "${_ps_entry#*:}"
  done
} 2>/dev/null

# Leaves this process as the user started it, for an exec.
_ps_restore() {
  _ps_leave
  umask $_ps_umask
  exec 8<&- 9<&-
}

# Whether stdin may go up unasked, which saves a round trip. It could then not be offered to an older session.
_ps_is_eager() {
  [ ! -t 0 ] && [ -z "$_PS_OLDER" ] && read -r _ps_eager_names <eager || return
  case " $_ps_eager_names " in *" $_ps_name "*) ;; *) return 1 ;; esac
  for _ps_word; do
    case $_ps_word in --help | -h* | -[a-z]h* | -c* | -[a-z]c* | --continue) return 1 ;; esac
  done
}

# OpenBSD's pipes all have inode 0, and differ in their ctime. On macOS each write changes that.
_ps_has_session_stdin() {
  [ "$_PS_STDIN" ] || { [ /proc/$$/fd/0 -ef /proc/$_ps_main/fd/0 ]; return; }
  _ps_stdin=$(stat -c %i - || stat -f %i.%Fc)
  case $_PS_STDIN in
    0) false ;;
    0.*) [ "$_ps_stdin" = "$_PS_STDIN" ] ;;
    *) [ "${_ps_stdin%%.*}" = "${_PS_STDIN%%.*}" ] ;;
  esac
} 2>/dev/null

_ps_describe_streams() {
  read -r _ps_main <pid
  _ps_flags=-
  if [ -t 0 ]; then
    _ps_flags=-i
  elif _ps_has_session_stdin; then
    _ps_flags=-n
  elif ! [ /dev/fd/0 -ef /dev/null ]; then
    _ps_flags=-p
  fi
  [ -t 1 ] && _ps_flags=${_ps_flags}o
  [ -t 2 ] && _ps_flags=${_ps_flags}e
  [ ! -t 1 ] && [ /dev/fd/1 -ef /dev/fd/2 ] && _ps_flags=${_ps_flags}m
  [ /dev/fd/1 -ef /proc/$_ps_main/fd/1 ] && [ /dev/fd/2 -ef /proc/$_ps_main/fd/6 ] && _ps_flags=${_ps_flags}j
  [ -z "$NO_COLOR" ] && [ "$TERM" != dumb ] && _ps_flags=${_ps_flags}c
  _ps_is_eager "$@" && _ps_flags=${_ps_flags}s
}

# Outside a pane the client knows the terminal's width.
_ps_describe_pane() {
  _ps_pane=${STY:+screen $WINDOW $STY}
  [ "$TMUX" ] && _ps_pane="tmux $TMUX_PANE $TMUX"
  : "${_ps_pane:=$_PS_PANE}"
  _ps_columns=
  [ "$_ps_pane" ] && _ps_columns=$(stty size </dev/tty)
  _ps_columns=${_ps_columns#* }
} 2>/dev/null

# $1 ends the id. A directory that has no room for 64 KB counts as full.
_ps_make_pipe() {
  _ps_id=$$
  while [ -e "$_ps_id$1.in" ]; do _ps_id=${_ps_id}x; done
  _ps_id=$_ps_id$1
  printf %65536s "" >"$_ps_id.args" && mkfifo "$_ps_id.in" && return
  rm -f "$_ps_id.args"
  return 1
} 2>/dev/null

_ps_enter_spare() {
  read -r _ps_spare <spare && [ "$_ps_spare" ] && cd -P "$_ps_spare" && [ -p requests ]
} 2>/dev/null

# Tells the main loop of a relay that has died, and of a client that has stopped answering. $1 is its last pulse.
_ps_watch() {
  _ps_last_pulse=$1 _ps_silence=0 _ps_patience=15
  [ "$_PS_OLDER" ] && _ps_patience=4
  trap 'kill $_ps_sleeper; exit' TERM
  while { sleep 1 & } && _ps_sleeper=$! && wait $! && kill -0 $$; do
    _ps_is_linked && [ "$_ps_relay" = "$_ps_link" ] || { printf '\n!closed\n' && return; }
    read -r _ps_pulse <pulse
    [ "$_ps_pulse" = "$_ps_last_pulse" ] || _ps_last_pulse=$_ps_pulse _ps_silence=0 _ps_patience=120
    [ $((_ps_silence += 1)) -lt $_ps_patience ] || { printf '\n!silent %s\n' $_ps_silence && return; }
  done
}

_ps_open() {
  _ps_describe_streams "$@"
  _ps_describe_pane
  { _ps_make_pipe || { _ps_enter_spare && _ps_make_pipe s; }; } &&
    printf '%s\000' "$_ps_pane" "$_ps_name" "$@" >"$_ps_id.args" && _ps_measure "$_ps_id.args" ||
    _ps_fail "cannot write in $PWD: the disk is full, or the session has ended"
  exec 9<>"$_ps_id.in"
  if { true 8<&0; } 2>/dev/null; then exec 8<&0; else exec 8</dev/null; fi
  trap _ps_leave 0
  trap _ps_interrupted INT
  for _ps_signal in HUP TERM PIPE QUIT; do
    # shellcheck disable=SC2064
    trap "_ps_die $_ps_signal" $_ps_signal
  done
  read -r _ps_pulse <pulse
  _ps_send_file "$_ps_id.args" $_ps_size "call $_ps_flags ${_PS_STATUS:--} $_ps_columns"
  case $_ps_flags in *s) _ps_start 0 stdin whole $_ps_spool 0 0 ;; esac
  _ps_watch "$_ps_pulse" </dev/null >&9 2>/dev/null 8<&- &
  _ps_watchdog=$!
}

# Whether the call can be made again: the client has not answered, and stdin is untouched.
_ps_is_fresh() {
  [ -z "$_ps_answered$_ps_jobs" ]
}

_ps_closed() {
  [ -p requests ] || _ps_fail 'the session has ended'
  _ps_is_fresh && [ -z "$_PS_AGAIN" ] || _ps_fail 'the channel to your machine has closed; the next call opens another'
  _ps_restore
  rm -f "$_ps_id".*
  export _PS_AGAIN=1
  _PS_call_again "$@"
}

_ps_unanswered() {
  _ps_reason="your machine has not answered for $_ps_text seconds: the login is suspended, or its link is cut"
  _ps_is_fresh || _PS_OLDER=
  # In case the relay is long dead, and other processes have its ids.
  [ -p life ] && echo want 1<>life
  _ps_restore
  _ps_give_up "$@"
}

_ps_jobs='' _ps_script='' _ps_catching='' _ps_answered='' _ps_watchdog=''
_ps_open "$@"
while [ -p requests ]; do
  # A caught Ctrl-C ends the read. Verbs start with `!`, which no text holds, so the rest of a cut line means nothing.
  IFS= read -r _ps_line <&9 || continue
  [ -z "$_PS_PARENT" ] || kill -0 "$_PS_PARENT" 2>/dev/null || _ps_die TERM
  _ps_text=${_ps_line#* }
  case $_ps_line in
    '!out '*) printf %b "$_ps_text" 2>/dev/null || _ps_fail 'cannot write the output' ;;
    '!err '*) printf %b "$_ps_text" >&2 ;;
    '!ack') _ps_send ack ;;
    '!script '*) _ps_script=$_ps_script$_ps_text ;;
    '!run '*) _ps_start $_ps_text ;;
    '!stop '*) _ps_cancel "$_ps_text" ;;
    '!catch '*) _ps_catching=$_ps_text ;;
    '!closed') _ps_closed "$@" ;;
    '!silent '*) _ps_unanswered "$@" ;;
    '!end') break ;;
    '!exit '*) _ps_leave; exit "$_ps_text" ;;
    '!become')
      _ps_restore
      cd "$_PS_CWD" 2>/dev/null || cd / || exit
      eval "$(printf %b "$_ps_script")"
      exit
      ;;
    '') continue ;;
  esac
  _ps_answered=1
done
_ps_fail 'the session has ended'
