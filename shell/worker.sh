# shellcheck shell=sh disable=SC2154
# Runs scripts for lib/host/worker.ts, and touches no file. It follows stop.sh and tools/bytes.sh.
# docs/maintainers/worker-protocol.md describes the requests and the answers.
# Descriptors are changed only with exec or on a subshell: any other way saves a copy, which would hold a pipe open.

# Prints only once its input has ended, so that the errors come last. Most scripts have none, and cost no process here.
_ps_first_errors() {
  _ps_more_errors=
  IFS= read -r _ps_first_error
  IFS= read -r _ps_second_error && _ps_more_errors=$(_ps_first_bytes 2000; cat >/dev/null)
  printf '%se%.2000s\n%.2000s\n%s' "$_ps_mark" "$_ps_first_error" "$_ps_second_error" "$_ps_more_errors"
}

# The input is read to its end, since the next request comes after it.
_ps_evaluate() {
  (
    unset _ps_mark _ps_token
    eval "$_ps_script"
  ) 2>&4 3>&- 4>&- 5>&- 6>&-
  _ps_status=$?
  ! read -r _ps_line || cat >/dev/null
  printf %s "${_ps_mark}s$_ps_status${_ps_mark}n" >&5
}

# The BSDs can name only the first three descriptors. wc keeps the copy open, so its count comes before that ends.
_ps_measure_input() {
  exec 6>&1
  tee /dev/stderr 2>&6 | wc -c >&5
}

# Descriptor 3 takes the output, 4 the errors, and 5 the fields that follow the output, each after the one before.
_ps_run_script() {
  exec 4>&1
  case $_ps_can_measure:$_ps_input_size in
    :*) _ps_evaluate | cat >&3 ;;
    *:0) _ps_evaluate | tee /dev/stderr 2>&3 | wc -c >&5 ;;
    *) _ps_measure_input | _ps_evaluate | tee /dev/stderr 2>&3 | wc -c >&5 ;;
  esac
}

# The answer ends only after the output has, so nothing that the script left running can write into a later one.
_ps_answer() {
  exec 3>&1
  printf %so "$_ps_mark"
  _ps_ending=$(
    exec 5>&1
    _ps_run_script | _ps_first_errors
  )
  printf %s "${_ps_mark}r$_ps_ending$_ps_mark."
}

# The last process that an answer passes through. That of a slow script tells its id, so that it can be paused.
# shellcheck disable=SC2016
_ps_gate() {
  if { read -r _ps_line <&6 || [ -n "$_ps_is_slow" ]; } && [ -n "$_ps_can_pause" ]; then
    printf %s "${_ps_mark}p$(exec sh -c 'echo $PPID')${_ps_mark}x"
  fi
  exec cat
}

# Without a terminal sshd leaves Nagle's algorithm on, and a second small write would cost a second round trip.
# So a quick script's answer waits in a pipe until it is whole. The timer lives on, so that its id stays its own.
_ps_answer_live() {
  exec 4<&0
  {
    (
      sleep 0.05 >/dev/null
      # mksh and OpenBSD's sh keep a copy of what exec closes, so the pipe's end alone would not do.
      echo
      exec sleep 99999999 >/dev/null
    ) &
    echo $!
    exec >&-
    wait
  } | {
    _ps_is_slow=
    read -r _ps_timer
    [ -n "$_ps_timer" ] || { _ps_is_slow=yes && read -r _ps_timer; }
    exec 6<&0
    {
      (_ps_answer) <&4
      kill "$_ps_timer"
    } | _ps_gate
  }
}

_ps_serve() {
  case $_ps_flow:$_ps_dd in
    live:* | whole:lossy) _ps_answer_live ;;
    whole:sound) _ps_answer | dd ibs=65536 obs=65536 ;;
    *) _ps_answer | cat ;;
  esac
}

# Arguments: the command that takes the script's input from ours.
_ps_start_fed() {
  _ps_job=$("$@" | {
    exec 4<&0
    # Even on a subshell, mksh would keep a copy of the pipe whose end the worker waits for.
    (
      exec <&4 >&7 4<&- 7>&-
      _ps_serve
    ) &
    echo $!
  })
}

# Most heads read past what they pass on, and would swallow a request to pause.
_ps_start() {
  _ps_can_pause=
  [ "$_ps_flow" != live ] || _ps_can_pause=yes
  if [ "$_ps_input_size" = 0 ]; then
    (_ps_serve) </dev/null 7>&- &
    _ps_job=$!
  elif [ "$_ps_flow:$_ps_dd" = live:sound ] && [ "$_ps_input_size" -le 65536 ]; then
    _ps_start_fed dd bs=1 count="$_ps_input_size"
  else
    _ps_can_pause=
    _ps_start_fed _ps_first_bytes "$_ps_input_size"
  fi
}

# Whether that process has not stopped yet, and could be writing to the client.
# shellcheck disable=SC2009,SC3013
_ps_may_write() {
  if [ -d /proc/$$/fd ]; then
    [ "/proc/$1/fd/1" -ef /proc/$$/fd/1 ] && grep -q '^State:.[RSD]' "/proc/$1/status"
  else
    kill -0 "$1" && ps -o stat= -p "$1" | grep -q '^ *[RSDIU]'
  fi
}

# A process that is sent SIGSTOP goes on with a write that is under way, whenever it next gets to run.
_ps_await_stopped() {
  _ps_tries=0
  for _ps_pid; do
    while _ps_may_write "$_ps_pid" && [ $((_ps_tries += 1)) -le 1000 ]; do sleep 0.01; done
  done
}

# Holds back the running script's output, so that another's can pass.
_ps_pause() {
  _ps_paused_gate=$1 _ps_paused_job=$_ps_job _ps_paused_mark=$_ps_mark
  kill -STOP "$1"
  _ps_await_stopped "$1"
}

_ps_resume() {
  [ -n "$_ps_paused_gate" ] || return
  kill -CONT "$_ps_paused_gate"
  _ps_job=$_ps_paused_job _ps_mark=$_ps_paused_mark _ps_paused_gate=''
}

_ps_learn_programs() {
  _ps_head_counts='' _ps_can_measure='' _ps_dd=missing
  head -c 1 </dev/null && _ps_head_counts=yes
  # uutils' dd drops what a pipe does not take at once.
  dd ibs=2 obs=2 </dev/null && case $(dd --version </dev/null) in
    *uutils* | *'dd 0.'*) _ps_dd=lossy ;;
    *) _ps_dd=sound ;;
  esac
  case $({ printf ab | tee /dev/stderr 2>&3 | wc -c; } 3>&1) in ab*2) _ps_can_measure=yes ;; esac
}

# A request starts with the id of the one before it. That id was drawn after the earlier request's input was fixed,
# so no input can pass for a request, even if the program that should have taken it away fails.
_ps_work() {
  # Hardened servers export this, and it would end an idle read.
  unset TMOUT _ps_boot
  exec 7>&1 2>/dev/null
  _ps_learn_programs
  _ps_separator=$(printf '\036')
  _ps_newline='
'
  _ps_token=$1 _ps_job='' _ps_mark='' _ps_paused_gate=''
  printf %s "$_ps_separator$1"
  while read -r _ps_claim _ps_verb _ps_subject _ps_input_size _ps_flow _ps_assignments; do
    [ "$_ps_claim" = "$_ps_token" ] || continue
    case $_ps_verb in
      run)
        # Lets the shell forget the last job.
        [ -n "$_ps_paused_gate" ] || wait
        _ps_token=$_ps_subject _ps_mark=$_ps_separator$_ps_subject
        unset _ps_claim _ps_subject
        eval "$_ps_assignments"
        _ps_start
        ;;
      stop)
        [ -z "$_ps_job" ] || (_ps_stop "$_ps_job" _ps_await_stopped)
        # BusyBox's printf gives up on a full pipe when a child ends. A subshell has none.
        [ -z "$_ps_mark" ] || (printf %s! "$_ps_mark")
        _ps_job='' _ps_mark=''
        ;;
      stop-paused)
        [ -z "$_ps_paused_job" ] || (_ps_stop "$_ps_paused_job")
        _ps_paused_job=
        ;;
      pause) _ps_pause "$_ps_subject" ;;
      resume) _ps_resume ;;
    esac
  done
  _ps_resume
}
