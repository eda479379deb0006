# shellcheck shell=sh
# The safe write. Stdin holds the content that the file must still have, then its new content.
# Exit statuses from 70 up are those of lib/host/files.ts.

_ps_stage() {
  for _ps_dir in "${TMPDIR:-/tmp}" /tmp /dev/shm "$HOME"; do
    _ps_dir=$_ps_dir/promptssh-write.$_ps_id
    mkdir -m 700 "$_ps_dir" 2>/dev/null || continue
    trap 'rm -rf "$_ps_dir"' EXIT
    cat >"$_ps_dir/both" || exit 74
    # A cut link looks like the end of the input.
    _ps_sized "$_ps_dir/both" $((_ps_old + _ps_new)) || exit 74
    return
  done
  echo 'no temporary directory can be written' >&2
  exit 74
}

_ps_sized() {
  [ $(($(wc -c <"$1"))) = "$2" ]
}

_ps_old_content() {
  [ "$_ps_old" = 0 ] || head -c "$_ps_old" "$_ps_dir/both"
}

_ps_new_content() {
  tail -c +$((_ps_old + 1)) "$_ps_dir/both"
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

_ps_replace() {
  _ps_begin "$@"
  _ps_unchanged || exit 73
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
  echo "$_ps_dir/both"
  exit 75
}

_ps_create() {
  _ps_begin "$@"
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
  _ps_unchanged || exit 73
  rm -f "$_ps_file" || exit 74
}
