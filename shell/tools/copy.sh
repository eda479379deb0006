# shellcheck shell=sh disable=SC2015,SC2154
# Both ends of a copy, which travels in pieces. It follows bytes.sh, locate.sh and replace.sh.

# Prints what changes when the file is rewritten. BusyBox's and the BSDs' ls tell only the minute.
_ps_print_version() {
  ls -lni --full-time "$_ps_real" 2>/dev/null || ls -lni "$_ps_real"
}

# Prints the resolved path, the size and the version.
_ps_describe_source() {
  _ps_resolve "$1"
  _ps_readable
  printf '%s\000' "$_ps_real" "$_ps_size" "$(_ps_print_version)"
}

# Arguments: the path, and the name to give the file if that is a directory.
# Prints the resolved path, whether it exists, and the directory in which the copy is gathered.
_ps_describe_target() {
  [ ! -d "$1" ] || set -- "$1/$2"
  case $1 in */) exit 70 ;; esac
  _ps_resolve "$1"
  if [ -e "$_ps_real" ]; then
    [ -f "$_ps_real" ] || _ps_fail 'it is not a regular file'
    [ -w "$_ps_real" ] || exit 71
    [ -w . ] || cd "${TMPDIR:-/tmp}" || exit 71
    printf '%s\000' "$_ps_real" exists "$PWD"
  else
    [ -w . ] || exit 71
    printf '%s\000' "$_ps_real" new "$PWD"
  fi
}

# Arguments: the path, the offset and the most bytes. The version is taken afterwards, and is the error output.
_ps_send_piece() {
  _ps_real=$1
  [ -r "$1" ] || exit 71
  tail -c "+$(($2 + 1))" "$1" 2>/dev/null | _ps_first_bytes "$3"
  _ps_print_version >&2
}

# Arguments: a path, and how many of its bytes to sum. Prints nothing where there is no cksum.
_ps_sum_start() {
  _ps_first_bytes "$2" <"$1" | cksum
}

_ps_add_piece() {
  umask 077
  trap '' XFSZ
  set -C
  if [ "$1" = 0 ]; then cat >"$_ps_gathered"; else cat >>"$_ps_gathered"; fi || exit 74
}

_ps_content() {
  cat "$_ps_source"
}

# An existing file keeps its owner, mode and links, and a copy of it is at hand until the new content is whole.
_ps_finish_over() {
  _ps_backup=$_ps_gathered.old
  (umask 077; cat "$_ps_file" >"$_ps_backup") || { rm -f "$_ps_backup"; return 74; }
  _ps_source=$_ps_gathered
  _ps_replace
  _ps_status=$?
  if [ "$_ps_status" = 0 ]; then
    [ ! -u "$_ps_file" ] && [ ! -g "$_ps_file" ] || chmod ug-s "$_ps_file"
  elif [ "$_ps_status" != 77 ]; then
    _ps_source=$_ps_backup _ps_size=$(($(wc -c <"$_ps_backup")))
    _ps_overwrite || return 75
  fi
  rm -f "$_ps_backup"
  return "$_ps_status"
}

# A new file gets the source's permissions, less the umask, as with scp.
_ps_finish_new() {
  [ ! -e "$_ps_file" ] || return 73
  chmod "$(printf %o $((_ps_mode & ~0$(umask))))" "$_ps_gathered" && mkdir -p "${_ps_file%/*}/" &&
    mv "$_ps_gathered" "$_ps_file" || return 74
}

# The argument says whether the target exists. The work is done by an orphan, which stopping this script does not reach.
_ps_finish() {
  trap '' HUP INT TERM PIPE XFSZ
  _ps_status=$(
    (
      if ! _ps_has_size "$_ps_gathered" "$_ps_size"; then
        (exit 74)
      elif [ "$1" = exists ]; then
        _ps_finish_over
      else
        _ps_finish_new
      fi
      set -- $?
      rm -f "$_ps_gathered"
      echo "$1"
    ) &
  )
  exit "$_ps_status"
}
