# shellcheck shell=sh disable=SC2154
# A job of a call: reads the user's stdin or runs a script for the client. spool.sh sends the output up.

_ps_work() {
  (
    case $_ps_source in
      stdin) exec <&8 ;;
      input) exec <"$_ps_base.input" ;;
    esac
    # Where the user's directory is gone, an empty one stands for it.
    cd "$_PS_CWD" 2>/dev/null || cd void || exit
    umask "$_ps_umask"
    exec 8<&-
    set --
    [ "$_ps_script" ] || exec cat
    eval "$(printf %b "$_ps_script")"
  ) 2>"$_ps_base.errors"
  echo $? >"$_ps_base.status"
}

# Arguments: the job's number, its source (stdin, input or none), its flow and its limit.
_ps_start() {
  _ps_job=$1 _ps_source=$2 _ps_limit=$4 _ps_base=$_ps_id.$1
  {
    _ps_work | case $3 in
      whole) _ps_whole "$4" ;;
      bulk) _ps_chunks 32 _ps_by_head ;;
      live) _ps_chunks 1 _ps_by_polling ;;
    esac
    read -r _ps_status <"$_ps_base.status" || _ps_send - spoilt "$1"
    true >"$_ps_base.done"
    if [ -s "$_ps_base.errors" ] && head -c 2000 "$_ps_base.errors" >"$_ps_base.said"; then
      _ps_send "$_ps_base.said" end "$1" "$_ps_status"
    else
      _ps_send - end "$1" "$_ps_status"
    fi
  } </dev/null >/dev/null 2>&1 9>&- &
  _ps_jobs="$_ps_jobs $1:$!"
  _ps_script=
}
