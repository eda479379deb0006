# shellcheck shell=sh disable=SC2154
# Gives the existing file $_ps_file another content. `_ps_content` prints that content, which has $_ps_size bytes.

# The size is checked because BusyBox's tools can exit 0 on a full disk.
_ps_has_size() {
  [ $(($(wc -c <"$1"))) = "$2" ]
}

# Keeps the inode, and with it owner, labels, hard links and bind mounts. Where dd can cut the file to size afterwards
# its blocks are never given up, since a full disk might not give them back.
_ps_overwrite() {
  if command -v dd >/dev/null; then
    _ps_content 1<>"$_ps_file" || return
    _ps_has_size "$_ps_file" "$_ps_size" && return
    [ $(($(wc -c <"$_ps_file"))) -gt "$_ps_size" ] || return
    dd if=/dev/null of="$_ps_file" bs=1 seek="$_ps_size" 2>/dev/null
  else
    _ps_content >"$_ps_file" || return
  fi
  _ps_has_size "$_ps_file" "$_ps_size"
}

# Prints the number of links, the owner and the group.
# shellcheck disable=SC2046
_ps_ownership() (
  set -f
  set -- $(ls -ldn "$1")
  echo "$2 $3 $4"
)

# Puts a new file in the old one's place, unless that would lose its owner or a link. A bind mount cannot be renamed over.
_ps_rename_over() {
  _ps_twin=${_ps_file%/*}/.promptssh-new.$_ps_id
  [ ! -L "$_ps_file" ] && { cp -a "$_ps_file" "$_ps_twin" || cp -p "$_ps_file" "$_ps_twin"; } &&
    [ "$(_ps_ownership "$_ps_twin")" = "$(_ps_ownership "$_ps_file")" ] &&
    _ps_content >"$_ps_twin" && _ps_has_size "$_ps_twin" "$_ps_size" && mv -f "$_ps_twin" "$_ps_file" && return
  rm -f "$_ps_twin"
  return 1
} 2>/dev/null

# bash keeps its script open as descriptor 255, and the other shells as the first that is free from 10.
# shellcheck disable=SC3013
_ps_is_held_by_shell() {
  for _ps_process in /proc/[0-9]*; do
    for _ps_descriptor in 255 10 11 12; do
      [ "$_ps_process/fd/$_ps_descriptor" -ef "$_ps_file" ] || continue
      case $(ls -l "$_ps_process/exe") in *sh | *box | *' (deleted)') return 0 ;; esac
    done
  done
  return 1
}

# Another account's descriptors cannot be seen, but its command lines can.
_ps_is_running() {
  _ps_is_held_by_shell && return
  ps -A -o args= 2>/dev/null | {
    while read -r _ps_program _ps_words; do
      case $_ps_program in *sh) ;; *) continue ;; esac
      case " $_ps_words " in ' -c '*) ;; *[\ /]"${_ps_file##*/} "*) exit 0 ;; esac
    done
    exit 1
  }
}

_ps_is_script() {
  case $_ps_file in *.sh | *.bash | *.ksh | *.zsh) return 0 ;; esac
  # read needs no process, but takes its time over a long line.
  case ${_ps_old_size-} in
    ? | ?? | ??? | ????) IFS= read -r _ps_magic ;;
    *) _ps_magic=$(_ps_first_bytes 4) ;;
  esac <"$_ps_file" 2>/dev/null
  case $_ps_magic in '#!'* | ?ELF*) return 0 ;; esac
  _ps_is_held_by_shell
}

# A shell reads its script as it goes, so one that is running must keep the old file. Status 77 says that it could not.
_ps_replace() {
  if _ps_is_script; then
    _ps_rename_over && return
    ! _ps_is_running || return 77
  fi
  _ps_overwrite || return 74
}
