# shellcheck shell=sh disable=SC2154
# A job of a call: reads the user's stdin or runs a script for the client, and sends the output up through a bounded spool.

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

# BusyBox's head exits 0 on a full disk, so cat does the writing.
_ps_whole() {
  { head -c $(($1 + 1)) || _ps_send - spoilt "$_ps_job"; } | cat >"$_ps_base.0" || _ps_send - spoilt "$_ps_job"
  [ -s "$_ps_base.0" ] || return
  if [ $(($(wc -c <"$_ps_base.0"))) -gt "$1" ]; then
    : >"$_ps_base.0"
    _ps_send - over "$_ps_job" "$1"
  else
    _ps_send "$_ps_base.0" data "$_ps_job"
  fi
}

# dd takes from a pipe no more than it writes, which head does not promise. Three chunks may be unacknowledged.
_ps_chunks() {
  if ! command -v dd; then
    _ps_whole $((_ps_limit < _ps_spool ? _ps_limit : _ps_spool))
    return
  fi
  mkfifo "$_ps_base.in" && exec 7<>"$_ps_base.in"
  _ps_count=0
  while dd bs=65536 count="$1" >"$_ps_base.$_ps_count"; do
    [ -s "$_ps_base.$_ps_count" ] || return
    _ps_send "$_ps_base.$_ps_count" data "$_ps_job" || return
    _ps_count=$((_ps_count + 1))
    [ $_ps_count -lt 3 ] || { read -r _ps_line <&7 && [ "$_ps_line" = '!more' ]; } || return
  done
  _ps_send - spoilt "$_ps_job"
}

# Arguments: the job's number, its source (stdin, input or none), its flow and its limit.
_ps_start() {
  _ps_job=$1 _ps_source=$2 _ps_limit=$4 _ps_base=$_ps_id.$1
  {
    _ps_work | case $3 in
      whole) _ps_whole "$4" ;;
      bulk) _ps_chunks 32 ;;
      live) _ps_chunks 1 ;;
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
