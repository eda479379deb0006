# shellcheck shell=sh disable=SC2154,SC2317
# One call, in the process that the user started, entered from finder.sh. docs/maintainers/channel-protocol.md describes the lines.
# The working directory is the private one. Descriptor 8 is the user's stdin and 9 is this call's pipe.

unset TMOUT
_ps_name=${0##*/}
_ps_umask=$(umask)
# The directory keeps others out, and the relay must be able to read what a `sudo -i` shell writes.
umask 0

# Arguments: a file to send or `-`, a verb, and its words.
_ps_send() {
  [ -p requests ] && echo "$1 $_ps_id $2 $3 $4" 1<>requests
} 2>/dev/null

_ps_fail() {
  _ps_leave
  echo "promptssh: $1" >&2
  exit 1
}

_ps_leave() {
  _ps_running=
  for _ps_entry in $_ps_jobs; do
    [ -e "$_ps_id.${_ps_entry%:*}.done" ] || _ps_running="$_ps_running ${_ps_entry#*:}"
  done
  _ps_send - gone
  for _ps_entry in $_ps_running; do
    kill -0 "$_ps_entry" && _ps_stop "$_ps_entry"
  done
} 2>/dev/null

# Dying of the signal itself lets the user's shell break out of a loop.
_ps_die() {
  _ps_leave
  trap - "$1"
  kill "-$1" $$
}

_ps_interrupted() {
  if [ "$_ps_catching" = 1 ]; then _ps_send - interrupt; else _ps_die INT; fi
}

_ps_cancel() {
  for _ps_entry in $_ps_jobs; do
    [ "${_ps_entry%:*}" = "$1" ] && [ ! -e "$_ps_id.$1.done" ] && _ps_stop "${_ps_entry#*:}"
  done
} 2>/dev/null

# Whether stdin may go up unasked, which saves a round trip.
_ps_is_eager() {
  [ ! -t 0 ] && read -r _ps_line <eager || return
  case " $_ps_line " in *" $_ps_name "*) ;; *) return 1 ;; esac
  for _ps_word; do
    case $_ps_word in --help | -h* | -[a-z]h* | -c* | -[a-z]c* | --continue) return 1 ;; esac
  done
}

_ps_open() {
  _ps_id=$$
  while [ -e "$_ps_id.in" ]; do _ps_id=${_ps_id}x; done
  _ps_flags=-
  [ -t 0 ] && _ps_flags=${_ps_flags}i
  [ -t 1 ] && _ps_flags=${_ps_flags}o
  [ -t 2 ] && _ps_flags=${_ps_flags}e
  [ -z "$NO_COLOR" ] && [ "$TERM" != dumb ] && _ps_flags=${_ps_flags}c
  _ps_is_eager "$@" && _ps_flags=${_ps_flags}s
  {
    command exec 8<&0 || exec 8</dev/null
    mkfifo "$_ps_id.in" && command exec 9<>"$_ps_id.in" && printf '%s\000' "$_ps_name" "$@" >"$_ps_id.args"
  } 2>/dev/null || _ps_fail "cannot write in $PWD: the disk is full, or the session has ended"
  trap _ps_interrupted INT
  for _ps_word in HUP TERM PIPE QUIT; do
    # shellcheck disable=SC2064
    trap "_ps_die $_ps_word" $_ps_word
  done
  _ps_send "$_ps_id.args" call "$_ps_flags"
  case $_ps_flags in *s) _ps_start 0 stdin whole "$_ps_spool" ;; esac
}

_ps_jobs=
_ps_script=
_ps_catching=
case $_ps_name in
  +tmux) _ps_tmux "$@" ;;
  wait+) exit 0 ;;
esac
_ps_open "$@"
while [ -p requests ] && [ ! -e failed ]; do
  # A caught Ctrl-C ends the read. Verbs start with `!`, which no text holds, so the rest of a cut line means nothing.
  IFS= read -r _ps_line <&9 || continue
  [ -z "$_PS_PARENT" ] || kill -0 "$_PS_PARENT" 2>/dev/null || _ps_die TERM
  _ps_text=${_ps_line#* }
  # shellcheck disable=SC2086
  case $_ps_line in
    '!out '*) printf %b "$_ps_text" 2>/dev/null || _ps_fail 'cannot write the output' ;;
    '!err '*) printf %b "$_ps_text" >&2 ;;
    '!ack') _ps_send - ack ;;
    '!script '*) _ps_script=$_ps_script$_ps_text ;;
    '!input '*) printf %b "${_ps_text#* }" >>"$_ps_id.${_ps_text%% *}.input" || _ps_fail "cannot write in $PWD" ;;
    '!run '*) _ps_start $_ps_text ;;
    '!stop '*) _ps_cancel "$_ps_text" ;;
    '!catch '*) _ps_catching=$_ps_text ;;
    '!end') break ;;
    '!exit '*)
      _ps_leave
      exit "$_ps_text"
      ;;
  esac
done
_ps_fail 'the session has ended'
