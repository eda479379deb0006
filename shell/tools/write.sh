# shellcheck shell=sh disable=SC2154
# The safe write. Stdin holds the new content, then the content that the file must still have.
# _ps_spare counts the temporary directories that have already proved full.
# Exit statuses from 70 up are those of lib/host/files.ts.

_ps_stage() {
  set -- "${TMPDIR:-/tmp}" /dev/shm "$HOME" /tmp
  shift "$_ps_spare"
  for _ps_dir; do
    [ -d "$_ps_dir" ] && [ -w "$_ps_dir" ] && break
  done
  _ps_both=$_ps_dir/promptssh-write.$_ps_id
  trap 'rm -f "$_ps_both"' EXIT
  (umask 077; set -C; exec cat >"$_ps_both") || exit 76
}

_ps_sized() {
  [ $(($(wc -c <"$1"))) = "$2" ]
}

# A cut link looks like the end of the input.
_ps_require_whole() {
  _ps_sized "$_ps_both" $((_ps_new + _ps_old)) || exit 76
}

_ps_new_content() {
  [ "$_ps_new" = 0 ] || head -c "$_ps_new" "$_ps_both"
}

_ps_old_content() {
  tail -c +$((_ps_new + 1)) "$_ps_both"
}

_ps_unchanged() {
  [ -f "$_ps_file" ] || return
  if command -v cmp >/dev/null; then
    _ps_old_content | cmp -s - "$_ps_file"
  else
    _ps_sized "$_ps_file" "$_ps_old" && [ "$(_ps_old_content; echo .)" = "$(cat "$_ps_file"; echo .)" ]
  fi
}

# Copies into the existing file. Where dd can cut it to size afterwards its blocks are never given up, since a full
# disk might not give them back. The size is checked because BusyBox's tools can exit 0 on a full disk.
_ps_put() {
  if command -v dd >/dev/null; then
    "$1" 1<>"$_ps_file" || return
    [ "$2" -ge "$3" ] || dd if=/dev/null of="$_ps_file" bs=1 seek="$2" 2>/dev/null
  else
    "$1" >"$_ps_file" || return
  fi
  _ps_sized "$_ps_file" "$2"
}

_ps_begin() {
  _ps_id=$1 _ps_file=$2 _ps_old=$3 _ps_new=$4
  # Nothing from here on waits for more than its input, which ends when the link or the call does.
  trap '' HUP INT TERM PIPE XFSZ
  _ps_stage
}

# The old content arrives last. So where there is some, and it matches, the new content is whole.
_ps_require_unchanged() {
  [ -s "$_ps_file" ] && _ps_unchanged && return
  _ps_require_whole
  _ps_unchanged || exit 73
}

_ps_replace() {
  _ps_begin "$@"
  _ps_exchange
}

_ps_exchange() {
  _ps_require_unchanged
  [ -w "$_ps_file" ] || exit 71
  # Writing clears these bits.
  _ps_bits=
  [ ! -u "$_ps_file" ] || _ps_bits=u
  [ ! -g "$_ps_file" ] || _ps_bits=${_ps_bits}g
  _ps_status=0
  if ! _ps_put _ps_new_content "$_ps_new" "$_ps_old"; then
    _ps_status=74
    _ps_unchanged || _ps_put _ps_old_content "$_ps_old" "$_ps_new" || _ps_rescue
  fi
  [ -z "$_ps_bits" ] || chmod "$_ps_bits+s" "$_ps_file"
  exit $_ps_status
}

_ps_rescue() {
  trap - EXIT
  echo "$_ps_both"
  exit 75
}

_ps_create() {
  _ps_begin "$@"
  _ps_require_whole
  [ ! -e "$_ps_file" ] || exit 73
  [ -d "${_ps_file%/*}/" ] || mkdir -p "${_ps_file%/*}" || exit 74
  [ -w "${_ps_file%/*}/" ] || exit 71
  set -C
  true >"$_ps_file" || exit 74
  set +C
  _ps_put _ps_new_content "$_ps_new" 0 && exit
  rm -f "$_ps_file"
  exit 74
}

_ps_remove() {
  _ps_begin "$@"
  _ps_require_unchanged
  rm -f "$_ps_file" || exit 74
}
