# shellcheck shell=sh disable=SC2086,SC2154,SC3045
# Sends a job's output up through files, of which only a bounded amount is ever on the server's disk. Only if all went
# well does it leave the output's length in the file `total`.

# Runs a program that may write a little more than $1 bytes to a file. OpenBSD's head has no -c, and BusyBox's reads ahead.
_ps_capped() {
  (
    trap '' XFSZ
    ulimit -f $(($1 / 512 + 1))
    shift
    exec "$@"
  )
}

# Sets how large the next chunk may be. The first three go unasked, and the client sizes the rest to its link.
_ps_await_credit() {
  _ps_credit=$_ps_first_chunk
  [ $((_ps_chunks += 1)) -le 3 ] && return
  read -r _ps_verb _ps_credit <&7 && [ "$_ps_verb" = '!more' ]
}

# Sends the file $1, of $2 bytes, and has it removed.
_ps_ship() {
  _ps_offset=0
  while [ $_ps_offset -lt $2 ]; do
    _ps_await_credit || return
    if [ $_ps_offset = 0 ] && [ $2 -le $_ps_credit ]; then
      _ps_send_file "$1" $2 "data $_ps_job"
      return
    fi
    _ps_chunk=$_ps_base.chunk$_ps_chunks
    _ps_capped $_ps_credit tail -c +$((_ps_offset + 1)) "$1" >"$_ps_chunk"
    _ps_measure "$_ps_chunk" && [ $_ps_size != 0 ] && _ps_send_file "$_ps_chunk" $_ps_size "data $_ps_job" || return
    _ps_offset=$((_ps_offset + _ps_size))
  done
  rm -f "$1"
}

_ps_open_credits() {
  mkfifo "$_ps_base.in" && exec 7<>"$_ps_base.in"
}

# All of the output is counted first, so one that is too large is never sent.
_ps_spool_whole() {
  _ps_capped $_ps_limit cat >"$_ps_base.all"
  _ps_copied=$?
  _ps_measure "$_ps_base.all" || return
  _ps_total=$_ps_size
  if [ $_ps_total -gt $_ps_limit ]; then
    true >"$_ps_base.all"
    _ps_send over $_ps_job $_ps_limit
    return
  fi
  [ $_ps_copied = 0 ] && { [ $_ps_total -le $_ps_first_chunk ] || _ps_open_credits; } || return
  [ $_ps_total = 0 ] || _ps_ship "$_ps_base.all" $_ps_total && echo $_ps_total >"$_ps_base.total"
}

# $1 is one of the functions below, which put the next part of stdin in the file $_ps_part, and nothing at its end.
_ps_spool_parts() {
  _ps_open_credits || return
  _ps_parts=0 _ps_total=0 _ps_part_size=0 _ps_writer=
  while _ps_part=$_ps_base.$_ps_parts && $1 && _ps_measure "$_ps_part"; do
    _ps_part_size=$_ps_size
    [ $_ps_part_size = 0 ] && return
    _ps_ship "$_ps_part" $_ps_part_size || return
    _ps_parts=$((_ps_parts + 1)) _ps_total=$((_ps_total + _ps_part_size))
  done
  return 1
}

_ps_take_by_dd() {
  dd bs=65536 count=32 of="$_ps_part"
}

# One read passes on a line as soon as it is there. After a large one the source is quick, and one dd takes many.
_ps_take_live_by_dd() {
  if [ -z "$_ps_writer" ] && [ $_ps_part_size -ge 8192 ]; then
    _ps_open_backlog || return
    dd bs=65536 count=64 of="$_ps_base.backlog" <&5 &
    _ps_writer=$!
  fi
  _ps_poll_backlog || return
  [ -s "$_ps_part" ] || dd bs=65536 count=1 of="$_ps_part"
}

# BusyBox's head reads ahead, so a head for each part would lose bytes. One takes them all, and waits between them at two
# pipes that it is given as files, in turn.
_ps_take_by_head() {
  if [ $_ps_parts = 0 ]; then
    mkfifo "$_ps_base.gate0" "$_ps_base.gate1" && exec 6<&0 || return
    _ps_files=
    _ps_turns=$((_ps_limit / 4194304 + 2))
    while [ $((_ps_turns -= 1)) -ge 0 ]; do _ps_files="$_ps_files - $_ps_base.gate0 - $_ps_base.gate1"; done
    head -q -c 2097152 $_ps_files <&6 >>"$_ps_base.taken" &
  fi
  true >"$_ps_part"
  [ -p "$_ps_base.gate0" ] || return 0
  exec 5>"$_ps_base.gate$((_ps_parts % 2))"
  # Nothing new means the end of the input. head writes its last bytes as it exits.
  [ -s "$_ps_base.taken" ] || { rm "$_ps_base".gate? && exec 5>&- && wait $!; }
  cat "$_ps_base.taken" >"$_ps_part" && true >"$_ps_base.taken" && exec 5>&-
}

# Without dd, all of the output stays in the backlog, which ends just past the job's limit.
_ps_take_live_by_cat() {
  if [ $_ps_parts = 0 ]; then
    _ps_open_backlog || return
    _ps_capped $_ps_limit cat <&5 >>"$_ps_base.backlog" &
    _ps_writer=$! _ps_written=0
    exec </dev/null 5<&-
  fi
  _ps_poll_backlog
}

# A job in the background gets stdin only by another descriptor.
_ps_open_backlog() {
  _ps_written=0
  true >"$_ps_base.backlog" && exec 5<&0 6<"$_ps_base.backlog"
}

# A regular file keeps its offset, so each cat takes only what is new.
_ps_poll_backlog() {
  true >"$_ps_part" || return
  until [ -s "$_ps_part" ]; do
    [ "$_ps_writer" ] || return ${_ps_written:-0}
    sleep 0.02 || sleep 1
    kill -0 $_ps_writer || { wait $_ps_writer; _ps_written=$? _ps_writer=; }
    cat <&6 >"$_ps_part" || return
  done
}

# Some dd lose bytes and exit 0, so wc counts what went in.
_ps_spool_counted() {
  mkfifo "$_ps_base.copy" || return
  wc -c <"$_ps_base.copy" >"$_ps_base.count" &
  tee "$_ps_base.copy" | { _ps_spool_parts $1 || _ps_send failed $_ps_job; } &&
    wait $! && read -r _ps_total <"$_ps_base.count"
}

_ps_spool_output() {
  _ps_chunks=0
  if [ $_ps_flow = whole ]; then
    _ps_spool_whole
    return
  fi
  command -v dd && command -v tee && _ps_flow=$_ps_flow+dd
  case $_ps_flow in
    bulk+dd) _ps_spool_counted _ps_take_by_dd ;;
    live+dd) _ps_spool_counted _ps_take_live_by_dd ;;
    bulk) _ps_spool_parts _ps_take_by_head ;;
    live) _ps_spool_parts _ps_take_live_by_cat ;;
  esac && echo $_ps_total >"$_ps_base.total"
}
