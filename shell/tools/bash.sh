# shellcheck shell=sh disable=SC2154
# The bash tool. It follows stop.sh, and is given _ps_command (escaped), _ps_shell, _ps_mark and _ps_seconds (empty for no limit).

export PAGER=cat GIT_PAGER=cat SYSTEMD_PAGER=cat MANPAGER=cat GIT_TERMINAL_PROMPT=0 DEBIAN_FRONTEND=noninteractive
export EDITOR=false VISUAL=false TERM=dumb

# A session of its own has no terminal to ask on, and a process group that can be killed. macOS has perl, not setsid.
_ps_in_session() {
  if command -v setsid >/dev/null; then
    exec setsid "$@"
  elif command -v perl >/dev/null; then
    exec perl -MPOSIX -e 'setsid; exec @ARGV' "$@"
  else
    export PROMPTSSH_JOB="$_ps_mark"
    exec "$@"
  fi
}

# The command arrives on stdin, since an argv is public. Descriptor 9 still works after its `exec >file`.
# The directory is reported twice, since the command may exit, or may set a trap of its own.
# The program is one line, so that errors give the command's own line numbers.
# shellcheck disable=SC2016
_ps_launch() {
  _ps_program='read -r _ps_mark; IFS= read -r _ps_command; exec </dev/null 9>&1;'
  _ps_program=$_ps_program' _ps_report() { set +x; [ -z "$_ps_mark" ] ||'
  _ps_program=$_ps_program' printf "%sdirectory %s\000" "$_ps_mark" "$PWD" >&9 || :; };'
  _ps_program=$_ps_program' trap "{ _ps_report; } 2>/dev/null" EXIT; eval "$(printf %b "$_ps_command")" 9>&-;'
  _ps_program=$_ps_program' { _ps_status=$?; _ps_report; } 2>/dev/null; exit $_ps_status'
  printf '%s\n' "$1" "$_ps_command" | _ps_in_session "$_ps_shell" -c "$_ps_program" "$_ps_shell" 2>&1 &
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
    for _ps_file in $(grep -ls "PROMPTSSH_JOB=$_ps_mark" /proc/[0-9]*/environ); do
      _ps_file=${_ps_file#/proc/}
      _ps_stop "${_ps_file%/*}"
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
    printf '%sstatus %s\000' "$_ps_mark" $?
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

# Arguments: a name for the job's directory, which is printed, and the most blocks of output.
_ps_background() {
  for _ps_dir in "${TMPDIR:-/tmp}" /tmp /var/tmp "$HOME" ''; do
    [ -n "$_ps_dir" ] || exit 1
    _ps_dir=${_ps_dir%/}/$1
    mkdir -m 700 "$_ps_dir" && break
  done
  echo running >"$_ps_dir/status" && true >"$_ps_dir/output" || exit
  printf %s "$_ps_dir"
  exec </dev/null >/dev/null 2>&1
  trap '' HUP
  {
    _ps_launch ''
    echo "$_ps_job" >"$_ps_dir/pid"
    _ps_supervise "\\n[timed out after $_ps_seconds s]\\n"
    echo "exit status $?" >"$_ps_dir/status"
  } | _ps_record "$2" &
}

# shellcheck disable=SC3045
_ps_record() {
  (
    ulimit -c 0
    ulimit -f "$1"
    exec cat >>"$_ps_dir/output"
  ) && return
  read -r _ps_job <"$_ps_dir/pid"
  _ps_stop_job
  printf '\n[stopped: too much output]\n' >>"$_ps_dir/output"
}
