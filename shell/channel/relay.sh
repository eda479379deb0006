# shellcheck shell=sh disable=SC2154,SC2086,SC2094
# Carries every call over one link, which is this script's stdin and stdout. docs/maintainers/channel-protocol.md describes the lines.

trap '' HUP INT PIPE

# Arguments: a word, and the pipes that are to get it.
_ps_broadcast() {
  _ps_word=$1
  shift
  for _ps_pipe; do
    [ -p "$_ps_pipe" ] && echo "$_ps_word" 1<>"$_ps_pipe"
  done
}

_ps_announce() {
  [ -p requests ] && echo "$$ $1" 1<>requests
}

# A caller that found the private directory full keeps its files in the spare one, and says so in its id.
_ps_locate() {
  case ${1%%.*} in *s) _ps_path=$_ps_spare/$1 ;; *) _ps_path=$1 ;; esac
}

# Opening both ends never blocks. Closing ours for reading then makes the write fail if the caller is dead.
_ps_deliver() {
  [ -p "$_ps_path.in" ] || return
  exec 5<>"$_ps_path.in" 7>"$_ps_path.in" 5<&-
  printf '%s\n' "$1" >&7 || _ps_announce "- - $_ps_id gone"
  exec 7>&-
}

_ps_downward() {
  while IFS= read -r _ps_line; do
    _ps_id=${_ps_line%% *} _ps_order=${_ps_line#* }
    _ps_locate "$_ps_id"
    case $_ps_order in
      '!input '*) [ -p "${_ps_path%.*}.in" ] && printf %b "${_ps_order#* }" >>"$_ps_path.input" ;;
      '!sync') _ps_announce "- - $_ps_id synced" ;;
      '!pulse '*) echo "${_ps_order#* }" 1<>pulse ;;
      '!eager '*) echo "${_ps_order#* }" 1<>eager ;;
      '!quit') return ;;
      '!drop')
        _ps_broadcast '!end' "$_ps_path".*.in
        rm -f "$_ps_path".* silent
        ;;
      *) _ps_deliver "$_ps_order" ;;
    esac
  done
}

# Succeeds when the session has ended, and fails when only the link has.
_ps_upward() {
  _ps_serial=0
  while read -r _ps_addressee _ps_file _ps_size _ps_message; do
    # What was meant for an earlier relay is left over.
    [ "$_ps_addressee" = $$ ] || continue
    case $_ps_file in
      quit) return 1 ;;
      -) echo "$_ps_message" || return ;;
      *)
        _ps_locate "$_ps_file"
        echo "+$((_ps_serial += 1)) $_ps_size $_ps_message" || return
        cat "$_ps_path"
        echo "$_ps_boundary$_ps_serial:"
        rm -f "$_ps_path"
        ;;
    esac
  done
}

_ps_hang_up() {
  kill -KILL $_ps_reader
  # A new relay may have taken our place already.
  read -r _ps_current _ps_line <relay && [ "$_ps_current" = $$ ] || return
  echo 1<>relay
  _ps_broadcast '!closed' ./*.in "${_ps_spare:-.}"/*s.in
}

# Opened for writing first, so that this gives end of file at once if the session is already over.
[ -p requests ] && exec 6<&0 5<>requests <requests 5>&- || exit
echo 1<>eager
# As an orphan it is reaped at once if it dies, so callers do not take a zombie for it.
(
  {
    trap '_ps_announce quit' 0
    _ps_downward
  } <&6 >/dev/null &
  echo "$$ $!" 1<>relay
)
read -r _ps_current _ps_reader <relay
trap _ps_hang_up 0
# sshd counts a session against MaxSessions until its first process has ended.
trap exit HUP
echo "0 ready $$"
_ps_upward || exit
trap - 0
kill -KILL $_ps_reader
_ps_clean
