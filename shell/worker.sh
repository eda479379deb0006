# shellcheck shell=sh disable=SC2154
# Runs scripts one after another for lib/host/worker.ts, and touches no file. docs/tools.md describes the protocol.
# Descriptors are changed only with exec or on a subshell: any other way saves a copy, which would hold a pipe open.

_ps_first_errors() {
  IFS= read -r _ps_line
  printf '%.2000s\n' "$_ps_line"
  IFS= read -r _ps_line || [ -n "$_ps_line" ] || return
  printf '%.2000s\n' "$_ps_line"
  head -c 2000
  cat >/dev/null
}

_ps_evaluate() {
  (
    unset _ps_mark
    eval "$_ps_script"
  ) 2>&4 3>&- 4>&- 5>&- 6>&-
  printf '%s' "$_ps_mark$?$_ps_mark" >&5
  exec >&- 4>&-
  # Input that was left unread would be taken for requests.
  ! read -r _ps_line || cat >/dev/null
}

# The answer ends only after cat has, so nothing that the script left running can write into a later one.
_ps_answer() {
  exec 3>&1
  printf %s "$_ps_mark"
  _ps_end=$(
    exec 5>&1
    {
      exec 4>&1
      _ps_evaluate | cat >&3
    } | _ps_first_errors
  )
  printf %s "$_ps_mark$_ps_end$_ps_mark"
}

# Without a terminal sshd leaves Nagle's algorithm on, and a second small write would cost a second round trip.
# So a quick job's answer waits in a pipe until it is whole. The timer lives on, so that its id stays its own.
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
    read -r _ps_timer
    [ -n "$_ps_timer" ] || read -r _ps_timer
    exec 6<&0
    {
      (_ps_answer) <&4
      kill "$_ps_timer"
    } | {
      read -r _ps_line <&6
      exec cat
    }
  }
}

_ps_serve() {
  case $_ps_flow$_ps_blocks in
    live*) _ps_answer_live ;;
    wholeyes) _ps_answer | dd ibs=65536 obs=65536 ;;
    *) _ps_answer ;;
  esac
}

_ps_start() {
  if [ "$_ps_size" = 0 ]; then
    (_ps_serve) </dev/null 7>&- &
    _ps_job=$!
  else
    _ps_job=$(head -c "$_ps_size" | {
      exec 4<&0
      (_ps_serve) <&4 >&7 4<&- 7>&- &
      echo $!
    })
  fi
}

_ps_work() {
  # Hardened servers export this, and it would end an idle read.
  unset TMOUT _ps_boot
  _ps_blocks=no
  dd ibs=2 obs=2 </dev/null 2>/dev/null && _ps_blocks=yes
  _ps_separator=$(printf '\036')
  _ps_nl=$(printf '\n.')
  _ps_nl=${_ps_nl%.}
  _ps_job=
  exec 7>&1 2>/dev/null
  printf %s "$_ps_separator$1"
  while read -r _ps_verb _ps_id _ps_size _ps_flow _ps_assignments; do
    case $_ps_verb in
      run)
        # Lets the shell forget the last job.
        wait
        _ps_mark=$_ps_separator$_ps_id.
        unset _ps_id
        eval "$_ps_assignments"
        _ps_start
        ;;
      '')
        [ -z "$_ps_job" ] || (_ps_stop "$_ps_job")
        _ps_job=
        printf %s "${_ps_mark%.}!"
        ;;
    esac
  done
}
