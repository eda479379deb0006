# shellcheck shell=sh
# Finds out what a path names. Exit statuses from 70 up are those of lib/host/files.ts.

# Sets _ps_real to the absolute path with every link followed. The path's end need not exist.
_ps_resolve() {
  _ps_real=$1
  _ps_missing=
  _ps_hops=0
  case $_ps_real in /*) ;; *) _ps_real=$PWD/$_ps_real ;; esac
  until [ -d "${_ps_real:-/}" ]; do
    if [ -L "$_ps_real" ]; then
      _ps_hops=$((_ps_hops + 1))
      [ $_ps_hops -le 40 ] || _ps_fail 'too many levels of symbolic links'
      _ps_link=$(readlink "$_ps_real" 2>/dev/null) || {
        _ps_link=$(QUOTING_STYLE=literal ls -ld "$_ps_real")
        _ps_link=${_ps_link#*"$_ps_real -> "}
      }
      case $_ps_link in
        /*) _ps_real=$_ps_link ;;
        *) _ps_real=${_ps_real%/*}/$_ps_link ;;
      esac
    else
      _ps_missing=/${_ps_real##*/}$_ps_missing
      _ps_real=${_ps_real%/*}
    fi
  done
  cd -P "${_ps_real:-/}" 2>/dev/null || exit 71
  # Once the missing directory had been made, the path would lead somewhere other than it says.
  case $_ps_missing/ in */../*) exit 70 ;; esac
  _ps_real=${PWD%/}$_ps_missing
  _ps_real=${_ps_real:-/}
}

_ps_fail() {
  echo "$1" >&2
  exit 1
}

# Anything but a regular file could block or never end. Sets _ps_size without reading, which BusyBox's wc would do.
# shellcheck disable=SC2046
_ps_readable() {
  [ -e "$_ps_real" ] || exit 70
  [ ! -d "$_ps_real" ] || _ps_fail 'it is a directory'
  [ -f "$_ps_real" ] || _ps_fail 'it is not a regular file'
  [ -r "$_ps_real" ] || exit 71
  set -f
  set -- $(unset BLOCK_SIZE LS_BLOCK_SIZE; exec ls -ln "$_ps_real")
  _ps_size=$5
}

# Prints what changes whenever the file does. One so small that it always travels whole is compared by its content.
_ps_stamp() {
  [ "$_ps_size" -le 16384 ] && echo small && return
  cksum 2>/dev/null <"$_ps_real" || ls -lni --full-time "$_ps_real" 2>/dev/null || ls -lni "$_ps_real"
}

# Prints the resolved path, whether it can be written and a stamp, then the content if there is any.
_ps_snapshot() {
  _ps_resolve "$1"
  if [ ! -e "$_ps_real" ]; then
    [ -w . ] && _ps_writable=yes || _ps_writable=no
    printf '%s\000' "$_ps_real" "$_ps_writable" ''
    exit
  fi
  _ps_readable
  [ "$_ps_size" -le "$2" ] || exit 72
  [ -w "$_ps_real" ] && _ps_writable=yes || _ps_writable=no
  printf '%s\000' "$_ps_real" "$_ps_writable"
  _ps_stamp
  printf '\000'
  exec cat "$_ps_real"
}

# Arguments: a mark, the largest size, and the paths. The mark ends each snapshot. The first failure ends them all.
_ps_snapshots() {
  _ps_end_mark=$1 _ps_largest=$2
  shift 2
  for _ps_path; do
    (_ps_snapshot "$_ps_path" "$_ps_largest") || exit
    printf %s "$_ps_end_mark"
  done
}
