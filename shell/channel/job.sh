# shellcheck shell=sh disable=SC2015,SC2030,SC2031,SC2154,SC2086
# A job of a call: reads the user's stdin or runs a script for the client. spool.sh sends the output up.

_ps_work() {
  (
    case $_ps_source in
      stdin) exec <&8 ;;
      input) exec <"$_ps_base.input" ;;
    esac
    # Where the user's directory is gone, an empty one stands for it.
    cd "$_PS_CWD" 2>/dev/null || { mkdir -p void && cd void; } || exit
    umask $_ps_umask
    exec 8<&-
    set --
    [ "$_ps_script" ] || exec cat
    _ps_script=$(printf %b "$_ps_script") && eval "$_ps_script"
  ) 2>"$_ps_base.errors"
  echo $? >"$_ps_base.status"
}

# Arguments: the lengths of the script and of the input, as the client sent them.
_ps_arrived_whole() {
  [ ${#_ps_script} = $1 ] && { [ $2 = 0 ] || { _ps_measure "$_ps_base.input" && [ $_ps_size = $2 ]; }; }
}

# The client believes a job only if it ends with its status and the length of its output. Any step may have failed, for
# want of disk space or of processes, and sh may have exited over it.
_ps_report() {
  true >"$_ps_base.done"
  read -r _ps_status <"$_ps_base.status" && read -r _ps_total <"$_ps_base.total" || { _ps_send failed $_ps_job && return; }
  if [ "$_ps_errors_size" ]; then
    _ps_send_file "$_ps_base.said" $_ps_errors_size "end $_ps_job $_ps_status $_ps_total"
  else
    _ps_send end $_ps_job $_ps_status $_ps_total
  fi
}

# Arguments: the job's number, its source (stdin, input or none), its flow, its limit, and those of _ps_arrived_whole.
_ps_start() {
  _ps_job=$1 _ps_source=$2 _ps_flow=$3 _ps_limit=$4 _ps_base=$_ps_id.$1 _ps_errors_size=
  (
    trap _ps_report 0
    trap 'trap - 0; exit' TERM
    _ps_arrived_whole $5 $6 || exit
    _ps_work | _ps_spool_output
    [ -s "$_ps_base.errors" ] || exit
    _ps_capped 2000 cat "$_ps_base.errors" >"$_ps_base.said"
    _ps_measure "$_ps_base.said" && _ps_errors_size=$_ps_size
  ) </dev/null >/dev/null 2>&1 9>&- &
  _ps_jobs="$_ps_jobs $1:$!"
  _ps_script=
}
