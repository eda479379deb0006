# shellcheck shell=sh disable=SC2154
# The bash tool. It follows stop.sh. It is given _ps_command and _ps_definitions (both escaped), _ps_shell, _ps_mark,
# _ps_job_id, _ps_seconds (empty for no limit) and _ps_only_variables (empty unless the command only looks).

# A session of its own has no terminal to ask on, and a process group that can be killed. macOS has perl, not setsid.
_ps_in_session() {
  if command -v setsid >/dev/null; then
    exec setsid "$@"
  elif command -v perl >/dev/null; then
    exec perl -MPOSIX -e 'setsid; exec @ARGV' "$@"
  else
    export PROMPTSSH_JOB="${_ps_job_id-}"
    exec "$@"
  fi
}

# What the command's shell runs. It is one line, so that errors give the command's own line numbers.
# The command arrives on stdin, since an argv is public. Descriptor 9 still works after its `exec >file`.
# A trap reports too, since the command may exit. Python's venv keeps the old PATH in a variable that it does not export.
# shellcheck disable=SC2016
_ps_write_program() {
  set -- \
    'read -r _ps_mark; IFS= read -r _ps_definitions; IFS= read -r _ps_command; exec </dev/null 9>&1;' \
    'if [ -n "$BASH_VERSION" ]; then printf -v _ps_definitions %b "$_ps_definitions"; printf -v _ps_command %b "$_ps_command";' \
    'else _ps_definitions=${_ps_definitions:+$(printf %b "$_ps_definitions")}; _ps_command=$(printf %b "$_ps_command"); fi;' \
    "_ps_only_looks=${_ps_only_variables:+yes};" 'eval "$_ps_definitions" 2>/dev/null;' \
    '[ -z "$_ps_mark" ] || [ -n "$_ps_only_looks" ] || _ps_before=$(export -p);' \
    '_ps_report() { set +eux; [ -n "$_ps_mark" ] || return 0;' \
    '[ -n "$_ps_only_looks" ] || _ps_after=$([ -z "$_OLD_VIRTUAL_PATH" ] || export _OLD_VIRTUAL_PATH; export -p); _ps_functions=;' \
    '[ -z "$BASH_VERSION" ] || { unset -f _ps_report; ! compgen -A function >/dev/null; } || _ps_functions=$(declare -f);' \
    '[ "$_ps_before" != "$_ps_after" ] || _ps_before= _ps_after=; LC_ALL=C;' \
    'printf "%s\000" "${_ps_mark}directory $PWD" "${_ps_mark}before ${#_ps_before} $_ps_before"' \
    '"${_ps_mark}after ${#_ps_after} $_ps_after" "${_ps_mark}functions ${#_ps_functions} $_ps_functions" >&9; _ps_mark=; };' \
    'trap "{ _ps_report || :; } 2>/dev/null" EXIT; eval "$_ps_command" 9>&-;' \
    '{ _ps_status=$?; _ps_report; } 2>/dev/null; exit $_ps_status'
  _ps_program=$*
}

# A command that only looks gets the system's own programs, its shell among them.
_ps_start_shell() {
  if [ -n "$_ps_only_variables" ]; then
    eval "set -- $_ps_only_variables; export \"\$@\""
    command -v bash >/dev/null && _ps_shell=bash || _ps_shell='sh'
    set -- env -i "$@"
  fi
  _ps_in_session "$@" "$_ps_shell" -c "$_ps_program" "${_ps_shell##*/}"
}

# The argument is the mark for reports, or empty for none.
_ps_launch() {
  _ps_write_program
  printf '%s\n' "$1" "$_ps_definitions" "$_ps_command" | _ps_start_shell 2>&1 &
  _ps_job=$!
}

# Orphans are found by their group, or where there is none by their environment.
# shellcheck disable=SC2013
_ps_stop_job() {
  _ps_stop "$_ps_job"
  if kill -TERM "-$_ps_job"; then
    (
      trap '' HUP INT TERM
      sleep 0.05
      kill -0 "-$_ps_job" && sleep 2 && kill -KILL "-$_ps_job"
    ) </dev/null >/dev/null &
  else
    for _ps_orphan in $(grep -ls "PROMPTSSH_JOB=$_ps_job_id" /proc/[0-9]*/environ | sed 's,^/proc/,,; s,/.*,,'); do
      _ps_stop "$_ps_orphan"
    done
  fi
}

# The timeout is kept here, on the server, so that it holds after a lost link. The argument is the format to announce
# it in. Gives the job's status.
_ps_supervise() {
  trap '' HUP
  _ps_watchdog=
  if [ -n "$_ps_seconds" ]; then
    (
      trap 'kill -KILL $!; exit' TERM
      sleep "$_ps_seconds" >/dev/null &
      wait $! || exit
      trap '' TERM
      # shellcheck disable=SC2059
      printf "$1"
      _ps_stop_job >/dev/null
    ) &
    _ps_watchdog=$!
  fi
  trap '_ps_stop_job >/dev/null; exit 143' TERM
  wait "$_ps_job"
  set -- $?
  [ -z "$_ps_watchdog" ] || kill "$_ps_watchdog"
  return "$1"
}

# A daemon may keep the pipe open. The first cat is then stopped from the other end, once it has passed on the status,
# or dies with the link. The second takes over, so that no writer ever gets SIGPIPE.
_ps_foreground() {
  exec 2>/dev/null
  {
    _ps_launch "$_ps_mark"
    _ps_supervise "${_ps_mark}timeout\\000"
    # BusyBox's printf gives up on a full pipe when a child ends, as the watchdog does now. A subshell has none.
    (printf '%sstatus %s\000' "$_ps_mark" $?)
  } | {
    exec 3>&1 4<&0
    cat 5>&1 >&3 | {
      exec 5<&0 >/dev/null 3>&-
      (
        # A sudo that is stopped signals its whole process group.
        trap '' HUP INT TERM
        read -r _ps_line <&5
        _ps_in_session cat <&4
      ) &
    }
  }
}
