# shellcheck shell=sh disable=SC2154
# The safe write: changes several files or none, runs a check, and takes the change back unless that passes.
# It follows stop.sh, bytes.sh and replace.sh. docs/maintainers/worker-protocol.md describes its input and its report.

# Stdin goes to a private file. $_ps_full counts the temporary directories that have already proved full.
_ps_stage() {
  set -- "${TMPDIR:-/tmp}" /dev/shm "$HOME" /tmp
  shift "$_ps_full"
  for _ps_directory; do
    [ -d "$_ps_directory" ] && [ -w "$_ps_directory" ] && break
  done
  _ps_staged=$_ps_directory/promptssh-write.$_ps_id
  trap '_ps_unstage; exit 1' HUP INT TERM
  (
    umask 077
    set -C
    # Keeps room for what the check will say.
    [ -z "$_ps_check" ] || printf '%16384s' '' >"$_ps_staged.check" || exit
    exec cat >"$_ps_staged"
  ) || return
  # A cut link looks like the end of the input.
  _ps_has_size "$_ps_staged" "$_ps_total"
}

_ps_unstage() {
  rm -f "$_ps_staged" "$_ps_staged.check"
}

# Each of these chooses the content that the functions after them mean. A size of - stands for no file.
_ps_choose_old() {
  _ps_offset=$_ps_old_offset _ps_size=$_ps_old_size
}

_ps_choose_new() {
  _ps_offset=$_ps_new_offset _ps_size=$_ps_new_size
}

_ps_content() {
  if [ "$_ps_offset" = 0 ]; then
    _ps_first_bytes "$_ps_size" <"$_ps_staged"
  elif [ $((_ps_offset + _ps_size)) = "$_ps_total" ]; then
    tail -c "+$((_ps_offset + 1))" "$_ps_staged"
  else
    tail -c "+$((_ps_offset + 1))" "$_ps_staged" 2>/dev/null | _ps_first_bytes "$_ps_size"
  fi
}

_ps_file_matches() {
  if [ "$_ps_size" = - ]; then
    [ ! -e "$_ps_file" ]
  elif [ ! -f "$_ps_file" ]; then
    return 1
  elif command -v cmp >/dev/null; then
    _ps_content 2>/dev/null | cmp -s - "$_ps_file"
  else
    _ps_has_size "$_ps_file" "$_ps_size" && [ "$(_ps_content; echo .)" = "$(cat "$_ps_file"; echo .)" ]
  fi
}

_ps_create() {
  [ -d "${_ps_file%/*}/" ] || mkdir -p "${_ps_file%/*}" || return 74
  [ -w "${_ps_file%/*}/" ] || return 71
  (set -C; true >"$_ps_file") || return 74
}

# Runs a step on each file, up to the first that fails. After the step come five arguments for each file.
_ps_each_file() {
  _ps_step=$1 _ps_index=0
  shift
  while [ $# -gt 0 ]; do
    _ps_file=$1 _ps_new_offset=$2 _ps_new_size=$3 _ps_old_offset=$4 _ps_old_size=$5
    shift 5
    "$_ps_step" || {
      echo "failed $_ps_index $?"
      return 1
    }
    _ps_index=$((_ps_index + 1))
  done
}

_ps_is_to_stay() {
  [ "$_ps_new_offset $_ps_new_size" = "$_ps_old_offset $_ps_old_size" ]
}

_ps_verify() {
  _ps_choose_old
  [ ! -e "$_ps_file" ] || [ -r "$_ps_file" ] || return 71
  _ps_file_matches || return 73
  _ps_is_to_stay || [ "$_ps_size" = - ] || [ -w "$_ps_file" ] || return 71
}

_ps_write() {
  ! _ps_is_to_stay || return 0
  _ps_choose_new
  _ps_reached=$_ps_index
  if [ "$_ps_size" = - ]; then
    rm -f "$_ps_file" || return 74
  elif [ "$_ps_old_size" = - ]; then
    # If someone else has just made it, it is not ours to remove.
    _ps_reached=$((_ps_index - 1))
    _ps_create || return
    _ps_reached=$_ps_index
    _ps_overwrite || return 74
  else
    _ps_note_privileges
    _ps_replace || return
    _ps_drop_privileges
  fi
  _ps_file_matches || return 74
}

_ps_note_privileges() {
  [ ! -u "$_ps_file" ] || _ps_privileges="$_ps_privileges ${_ps_index}u"
  [ ! -g "$_ps_file" ] || _ps_privileges="$_ps_privileges ${_ps_index}g"
}

# New content does not inherit the old one's setuid or setgid bit. The kernel sees to that too, but not for root.
_ps_drop_privileges() {
  case $_ps_privileges in *" $_ps_index"[ug]*) ;; *) return 0 ;; esac
  chmod ug-s "$_ps_file" 2>/dev/null
  echo "unprivileged $_ps_index"
}

_ps_return_privileges() {
  for _ps_who in u g; do
    case $_ps_privileges in *" $_ps_index$_ps_who"*) chmod "$_ps_who+s" "$_ps_file" ;; esac
  done
}

_ps_put_back() {
  if [ "$_ps_size" = - ]; then
    rm -f "$_ps_file"
  elif [ -e "$_ps_file" ]; then
    _ps_replace || _ps_overwrite
  else
    _ps_create && _ps_overwrite
  fi
}

# Never fails, so that the other files are restored too. The staged copy stays if it is the last of an old content.
_ps_restore() {
  [ "$_ps_index" -le "$_ps_reached" ] && ! _ps_is_to_stay || return 0
  _ps_choose_old
  if _ps_file_matches; then
    _ps_return_privileges
  elif [ "$_ps_index" != "$_ps_torn" ] && ! (_ps_choose_new && _ps_file_matches); then
    echo "edited $_ps_index $_ps_staged"
    _ps_needed=yes
  elif _ps_put_back && _ps_file_matches; then
    _ps_return_privileges
  else
    echo "damaged $_ps_index $_ps_staged"
    _ps_needed=yes
  fi
  return 0
}

# An empty line that cannot be written shows that the call has been stopped.
_ps_watch_check() {
  _ps_tenths=0
  while kill -0 "$1"; do
    _ps_tenths=$((_ps_tenths + 1))
    [ "$_ps_tenths" -le $((_ps_seconds * 10)) ] && echo && { sleep 0.1 || sleep 1; } && continue
    echo stopped
    _ps_stop "$1"
    break
  done
} 2>/dev/null

# The outer subshell dies of TERM, so a check that is stopped has failed whatever it makes of that signal.
_ps_run_check() {
  (
    trap - HUP TERM PIPE XFSZ
    set --
    # Where nginx, sshd and visudo are, which Debian leaves out of a user's PATH.
    PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
    (eval "$_ps_check")
    exit $?
  ) </dev/null >"$_ps_staged.check" 2>&1 &
  _ps_checker=$!
  _ps_watch_check "$_ps_checker"
  wait "$_ps_checker" 2>/dev/null
  _ps_verdict=$?
  _ps_said=$(tail -c 16384 "$_ps_staged.check")
  rm -f "$_ps_staged.check"
  echo "checked $_ps_verdict"
  [ "$_ps_verdict" = 0 ] || [ -n "$_ps_keep" ]
}

_ps_commit() {
  _ps_reached=-1 _ps_torn='' _ps_needed='' _ps_privileges='' _ps_said=''
  if _ps_each_file _ps_verify "$@"; then
    if _ps_each_file _ps_write "$@"; then
      [ -z "$_ps_check" ] || _ps_run_check || _ps_each_file _ps_restore "$@"
    else
      _ps_torn=$_ps_index
      _ps_each_file _ps_restore "$@"
    fi
  fi
  [ -n "$_ps_needed" ] || _ps_unstage
  printf 'done\n%s' "$_ps_said"
}

# Where this script may be stopped, the work is done by an orphan, which no signal to its descendants reaches.
_ps_change_files() {
  trap '' PIPE XFSZ
  _ps_stage || {
    _ps_unstage
    exit 76
  }
  trap '' HUP INT TERM
  if [ -z "$_ps_may_be_stopped" ]; then
    _ps_commit "$@"
  else
    (_ps_commit "$@" &) </dev/null | (
      trap - HUP TERM PIPE
      exec cat
    )
  fi
}

# Waits for a change whose call was stopped, for five seconds at most.
_ps_await_change() {
  _ps_tenths=0
  for _ps_directory in "${TMPDIR:-/tmp}" /dev/shm "$HOME" /tmp; do
    while [ -e "$_ps_directory/promptssh-write.$_ps_id" ]; do
      [ $((_ps_tenths += 1)) -le 50 ] || exit 1
      sleep 0.1 || sleep 1
    done
  done
}
