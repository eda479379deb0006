# shellcheck shell=sh disable=SC2015,SC2154
# Background jobs, each in a directory that holds its status, output and pid. It follows stop.sh and bash.sh.

# Arguments: the job's id, and the most blocks of output. Prints its directory.
_ps_start_job() {
  for _ps_directory in "${TMPDIR:-/tmp}" /tmp /var/tmp "$HOME" ''; do
    [ -n "$_ps_directory" ] || exit 1
    _ps_directory=${_ps_directory%/}/promptssh-job.$1
    mkdir -m 700 "$_ps_directory" && break
  done
  echo running >"$_ps_directory/status" && true >"$_ps_directory/output" || exit
  printf %s "$_ps_directory"
  exec </dev/null >/dev/null 2>&1
  trap '' HUP
  {
    _ps_launch ''
    echo "$_ps_job" >"$_ps_directory/pid"
    _ps_supervise "\\n[timed out after $_ps_seconds s]\\n"
    echo "exit status $?" >"$_ps_directory/status"
  } | _ps_record "$2" &
}

# shellcheck disable=SC3045
_ps_record() {
  (
    ulimit -c 0
    ulimit -f "$1"
    exec cat >>"$_ps_directory/output"
  ) && return
  read -r _ps_job <"$_ps_directory/pid"
  _ps_stop_job
  printf '\n[stopped: too much output]\n' >>"$_ps_directory/output"
}

# Sets _ps_state and _ps_job. Either file may be empty for an instant, while it is written.
_ps_read_job() {
  _ps_job=
  read -r _ps_state <"$_ps_directory/status" || _ps_state=running
  read -r _ps_job <"$_ps_directory/pid"
  [ "$_ps_state" = running ] && [ -n "$_ps_job" ] && ! kill -0 "$_ps_job" || return 0
  sleep 1
  read -r _ps_state <"$_ps_directory/status"
  [ "$_ps_state" != running ] || _ps_state='killed, along with the shell that ran it'
} 2>/dev/null

# Arguments: a pattern for ids, and a step to run in each such job of this account's. Anyone can make a name in /tmp.
# shellcheck disable=SC3067
_ps_each_job() {
  for _ps_parent in "${TMPDIR:-/tmp}" /tmp /var/tmp "$HOME"; do
    for _ps_directory in "${_ps_parent%/}"/promptssh-job.$1; do
      [ -d "$_ps_directory" ] && [ ! -L "$_ps_directory" ] && [ -O "$_ps_directory" ] || continue
      _ps_read_job
      "$2"
    done
  done
}

_ps_print_job() {
  printf '%s\000' "$_ps_directory" "$_ps_state"
}

# Waits for $_ps_seconds at most. Prints the directory, the state, the output's size, and its last $_ps_bytes bytes.
_ps_await_job() {
  _ps_fifths=0
  while [ "$_ps_state" = running ] && [ $((_ps_fifths += 1)) -le $((_ps_seconds * 5)) ]; do
    sleep 0.2 || sleep 1
    _ps_read_job
  done
  # The last of the output may still be in the pipe.
  [ "$_ps_fifths" = 0 ] || sleep 0.1
  _ps_print_job
  printf '%s\000' "$(wc -c <"$_ps_directory/output")"
  exec tail -c "$_ps_bytes" "$_ps_directory/output"
}

_ps_end_job() {
  [ -n "$_ps_job" ] || { sleep 1 && _ps_read_job; }
  [ "$_ps_state" != running ] || (_ps_stop_job) >/dev/null 2>&1
  _ps_await_job
}
