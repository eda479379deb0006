# shellcheck shell=sh disable=SC2154
# Sends a log: a line with its size if that is known, then the chosen lines, packed if that pays.
# _ps_tail and _ps_grep choose, and are empty when all lines are wanted. _ps_pack is empty where there is no link to save.

_ps_unpack() {
  gzip -dcf || echo failed >&3
}

_ps_last() {
  tail -n "$_ps_tail" || echo failed >&3
}

_ps_match() {
  grep -a -E -e "$_ps_grep" || [ $? = 1 ] || echo failed >&3
}

_ps_squeeze() {
  gzip -1 || echo failed >&3
}

_ps_has_gzip() {
  command -v gzip >/dev/null
}

# Runs stdin through the stages in $1 and those that are called for. sh has no pipefail, so they report on descriptor 3.
_ps_pipe() {
  _ps_stages=$1${_ps_tail:+|_ps_last}${_ps_grep:+|_ps_match}
  [ -n "$_ps_pack" ] && _ps_has_gzip && _ps_stages="$_ps_stages|_ps_squeeze"
  [ -n "$_ps_stages" ] || exec cat
  unset GZIP GREP_OPTIONS
  { _ps_failed=$(eval "${_ps_stages#|}" 3>&1 >&4); } 4>&1
  [ -z "$_ps_failed" ]
}

# GNU's and BSD's gzip pass on what is not packed, so stdin may be either.
_ps_digest_stdin() {
  echo
  if [ -n "$_ps_tail$_ps_grep" ] && [ "$(echo text | gzip -dcf 2>/dev/null)" = text ]; then
    _ps_pipe _ps_unpack
  else
    _ps_pipe ''
  fi
}

# Arguments: the path, and the size above which it is refused unless lines are chosen. Needs tools/locate.sh.
_ps_digest_file() {
  # What bash's <(…) gives, or another pipe.
  if [ -p "$1" ]; then
    _ps_digest_stdin <"$1"
    return
  fi
  _ps_resolve "$1"
  _ps_readable
  _ps_first=
  if [ "$(head -c 2 "$_ps_real" 2>/dev/null)" = "$(printf '\037\213')" ] 2>/dev/null; then
    _ps_size=
    if [ -z "$_ps_tail$_ps_grep" ]; then
      _ps_pack=
    else
      _ps_has_gzip || _ps_fail 'choosing lines of a .gz needs gzip, which is not installed there'
      _ps_first=_ps_unpack
    fi
  elif [ -n "$_ps_tail$_ps_grep" ]; then
    _ps_size=
  else
    [ "$_ps_size" -le "$2" ] || exit 72
    [ "$_ps_size" -gt 65536 ] || _ps_pack=
  fi
  echo "$_ps_size"
  _ps_pipe "$_ps_first" <"$_ps_real"
}
