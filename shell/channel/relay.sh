# shellcheck shell=sh disable=SC2154
# Carries every call over one link, which is this script's stdin and stdout. docs/maintainers/channel-protocol.md describes the lines.

set +Ceuf
trap '' HUP INT PIPE

_ps_end_all() {
  for _ps_file; do
    [ -p "$_ps_file" ] && echo '!end' 1<>"$_ps_file"
  done
}

_ps_announce() {
  [ -p requests ] && echo "$1" 1<>requests
}

# Opening both ends never blocks. Closing ours for reading then makes the write fail if the caller is dead.
_ps_deliver() {
  [ -p "$1.in" ] || return
  # shellcheck disable=SC2094
  command exec 5<>"$1.in" 7>"$1.in" 5<&- || return
  printf '%s\n' "$2" >&7 || _ps_announce "- $1 gone"
  exec 7>&-
}

_ps_downward() {
  while IFS= read -r _ps_line; do
    _ps_id=${_ps_line%% *}
    case ${_ps_line#* } in
      '!eager '*) echo "${_ps_line#* * }" >eager ;;
      '!drop')
        _ps_end_all "$_ps_id".*.in
        rm -f "$_ps_id".*
        ;;
      *) _ps_deliver "$_ps_id" "${_ps_line#* }" ;;
    esac
  done
  _ps_announce quit
}

# Succeeds when the session has ended, and fails when only the link has.
_ps_upward() {
  _ps_count=0
  while read -r _ps_file _ps_line; do
    case $_ps_file in
      quit) return 1 ;;
      -) echo "$_ps_line" ;;
      *)
        _ps_count=$((_ps_count + 1))
        echo "+$_ps_count $_ps_line"
        cat "$_ps_file" || _ps_line=
        echo "$_ps_boundary$_ps_count:${_ps_line:+whole}"
        rm -f "$_ps_file"
        ;;
    esac
  done
}

# Opened for writing first, so that this gives end of file at once if the session is already over.
# shellcheck disable=SC2094
[ -p requests ] && exec 6<&0 5<>requests <requests 5>&- 2>/dev/null || exit
mv call.new call
rm -f failed
_ps_downward <&6 >/dev/null &
if _ps_upward; then
  kill -KILL $!
  _ps_clean
else
  echo 'promptssh: the channel to your machine has closed; log in again to get the prompts back' >failed
  _ps_end_all ./*.in
fi
