# shellcheck shell=sh disable=SC2086,SC2154,SC3045
# Sends a job's output up through files, of which only a bounded amount is ever on the server's disk.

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

# Arguments: the most blocks of 64 KB in a chunk, and what takes chunks where there is no dd. Three may be unacknowledged.
_ps_chunks() {
  command -v dd && set -- "$1" _ps_by_dd
  mkfifo "$_ps_base.in" && exec 7<>"$_ps_base.in"
  _ps_count=0
  while "$2" "$1" >"$_ps_base.$_ps_count"; do
    [ -s "$_ps_base.$_ps_count" ] || return
    _ps_send "$_ps_base.$_ps_count" data "$_ps_job" || return
    _ps_count=$((_ps_count + 1))
    [ $_ps_count -lt 3 ] || { read -r _ps_line <&7 && [ "$_ps_line" = '!more' ]; } || return
  done
  _ps_send - spoilt "$_ps_job"
}

# Each of these prints the next chunk, and nothing at the end.

_ps_by_dd() {
  dd bs=65536 count="$1"
}

# BusyBox's head reads ahead, so a head for each chunk would lose bytes. One takes them all, and waits between them at two
# pipes that it is given as files, in turn.
_ps_by_head() {
  if [ $_ps_count = 0 ]; then
    mkfifo "$_ps_base.gate0" "$_ps_base.gate1" && exec 6<&0 || return
    _ps_files=
    _ps_turns=$((_ps_limit / ($1 * 131072) + 2))
    while [ $((_ps_turns -= 1)) -ge 0 ]; do _ps_files="$_ps_files - $_ps_base.gate0 - $_ps_base.gate1"; done
    head -q -c $(($1 * 65536)) $_ps_files <&6 >>"$_ps_base.taken" &
  fi
  [ -p "$_ps_base.gate0" ] || return 0
  exec 5>"$_ps_base.gate$((_ps_count % 2))"
  # Nothing new means the end of the input. head writes its last bytes as it exits.
  [ -s "$_ps_base.taken" ] || { rm "$_ps_base".gate? && exec 5>&- && wait $!; }
  cat "$_ps_base.taken" && true >"$_ps_base.taken" && exec 5>&-
}

# A regular file keeps its offset, so each cat takes only what is new. The file ends just past the job's limit.
_ps_by_polling() {
  if [ $_ps_count = 0 ]; then
    true >"$_ps_base.all" && exec 5<&0 6<"$_ps_base.all" || return
    (ulimit -c 0 && ulimit -f $((_ps_limit / 512 + 1)) && exec cat) <&5 >>"$_ps_base.all" &
    exec </dev/null 5<&-
    _ps_writer=$!
  fi
  until [ -s "$_ps_base.$_ps_count" ]; do
    [ "$_ps_writer" ] || return "$_ps_written"
    sleep 0.05 || sleep 1
    kill -0 $_ps_writer || { wait $_ps_writer; _ps_written=$? _ps_writer=; }
    cat <&6 || return
  done
}
