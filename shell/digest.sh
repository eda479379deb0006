# shellcheck shell=sh disable=SC2154
# Lists, samples and sends logs for lib/digest/read. Needs tools/bytes.sh, and ask.sh if _ps_cut_mark is set.

_ps_has() {
  command -v "$1" >/dev/null
}

# Prints the time, and which programs could unpack a log.
_ps_describe_host() {
  printf '%s\000' "$(date '+%s %z' 2>/dev/null)"
  for _ps_program in gzip xz zstd bzip2; do
    ! _ps_has $_ps_program || printf '%s ' $_ps_program
  done
  printf '\000'
}

# Arguments: what it is and its path; for a file also its line from ls and when it last changed.
_ps_list_item() {
  printf '%s%s\000%s\000%s\000%s\000' "$_ps_boundary" "$1" "$2" "${3-}" "${4-}"
}

# The size is left as text, since mksh compares numbers in 32 bits.
_ps_list_file() {
  _ps_listed=$((_ps_listed + 1))
  [ "$_ps_listed" -le "$_ps_most_files" ] || exit 72
  if [ -r "$1" ]; then
    _ps_list_item file "$1" "$(ls -Llni "$1")" "$(date -r "$1" +%s 2>/dev/null)"
    _ps_first_bytes 512 <"$1"
  else
    _ps_list_item denied "$1"
  fi
}

_ps_list_directory() {
  if [ ! -r "$1" ] || [ ! -x "$1" ]; then
    _ps_list_item denied "$1"
    return
  fi
  for _ps_child in "${1%/}"/.[!.]* "${1%/}"/..?*; do
    [ ! -e "$_ps_child" ] || _ps_list_item hidden "$_ps_child"
  done
  for _ps_child in "${1%/}"/*; do
    if [ -f "$_ps_child" ]; then
      _ps_list_file "$_ps_child"
    elif [ ! -d "$_ps_child" ]; then
      [ ! -e "$_ps_child" ] || _ps_list_item special "$_ps_child"
    elif [ -L "$_ps_child" ]; then
      _ps_list_item link "$_ps_child"
    else
      _ps_list_directory "$_ps_child"
    fi
  done
}

# Whether a directory on the way to the path shuts the user out, so that it only seems to be missing.
_ps_is_shut_off() {
  _ps_parent=${1%/*}
  while [ -n "$_ps_parent" ] && [ ! -e "$_ps_parent" ]; do _ps_parent=${_ps_parent%/*}; done
  [ -d "$_ps_parent" ] && [ ! -x "$_ps_parent" ]
}

_ps_list_logs() {
  set +f
  unset BLOCK_SIZE LS_BLOCK_SIZE
  _ps_listed=0
  _ps_describe_host
  for _ps_given; do
    if [ -d "$_ps_given" ]; then
      _ps_list_directory "$_ps_given"
    elif [ -f "$_ps_given" ]; then
      _ps_list_file "$_ps_given"
    elif [ -p "$_ps_given" ]; then
      _ps_list_item pipe "$_ps_given"
    elif [ -e "$_ps_given" ]; then
      _ps_list_item special "$_ps_given"
    elif _ps_is_shut_off "$_ps_given"; then
      _ps_list_item denied "$_ps_given"
    else
      _ps_list_item missing "$_ps_given"
    fi
  done
}

# Whether tail jumps to a byte. BusyBox's and Toybox's read their way there.
_ps_tail_seeks() {
  case $(tail --help </dev/null 2>&1) in *BusyBox* | *[Tt]oybox*) return 1 ;; esac
}

# Passes on a file from its stdin without the first $1 bytes. $2 is the number of the byte after them, which mksh could not add up.
_ps_skip_bytes() {
  if [ -n "$_ps_with_tail" ]; then tail -c "+$2"; else dd bs=1 skip="$1" count=0 && cat; fi 2>/dev/null
}

_ps_choose_skipping() {
  _ps_with_tail=yes
  _ps_tail_seeks || { _ps_with_tail='' && _ps_has dd; }
}

# Arguments: the path, how many bytes to show, and for each sample the two arguments of _ps_skip_bytes.
_ps_sample_log() {
  _ps_choose_skipping || return 0
  _ps_log=$1 _ps_sample_size=$2
  while shift 2 && [ $# != 0 ]; do
    printf %s "$_ps_boundary"
    _ps_skip_bytes "$1" "$2" <"$_ps_log" | _ps_first_bytes "$_ps_sample_size"
  done
}

# The stages of sending. sh has no pipefail, so one that fails says so on descriptor 3.

# shellcheck disable=SC2059,SC2086
_ps_restore_start() {
  set -- $_ps_first_octals
  for _ps_octal; do printf "\\$_ps_octal"; done
  # At a terminal, fewer bytes mean that Ctrl-D has been typed already.
  [ $# != 4 ] || _ps_pass_rest || echo failed >&3
}

_ps_pass_first_byte() {
  dd bs=1 count=1 2>/dev/null && _ps_pass_rest || echo failed >&3
}

# A pipe such as `tail -f` never ends, so a person who is watching may end it with Enter. That is offered only after its
# first bytes: until then the keys may be for sudo or ssh, which ask for a password.
_ps_pass_rest() {
  if [ -z "$_ps_cut_mark" ]; then
    cat
    return
  fi
  exec 5<&0
  cat <&5 &
  _ps_reader=$!
  (_ps_await_enter && trap '' TERM && kill $_ps_reader) >/dev/null 2>&1 3>&- 4>&- 5<&- &
  _ps_asker=$!
  trap 'kill $_ps_reader $_ps_asker; exit 130' INT TERM
  wait $_ps_reader 2>/dev/null
  _ps_read_status=$?
  kill $_ps_asker 2>/dev/null
  if wait $_ps_asker 2>/dev/null; then printf %s "$_ps_cut_mark"; else return $_ps_read_status; fi
}

# The question has a line of its own, since the progress is drawn over the last one.
_ps_await_enter() {
  trap 'kill $!; exit 1' TERM
  sleep 1 &
  wait $! && _ps_ask "$_ps_offer"
}

# It is cut off once the range is complete, so its status means nothing. The receiver counts the bytes.
_ps_skip_start() {
  _ps_choose_skipping
  _ps_skip_bytes "$_ps_range_start" "$_ps_range_first_byte"
}

_ps_drop_end() {
  _ps_first_bytes "$_ps_range_size" || echo failed >&3
}

_ps_unpack() {
  "$_ps_unpacker" -dc || echo failed >&3
}

_ps_last_lines() {
  tail -n "$_ps_tail" || echo failed >&3
}

# The lines around a match may belong to its record. The receiver drops those that do not.
_ps_matching_lines() {
  grep -a -n -A "$_ps_context" -B "$_ps_context" -E -e "$_ps_grep" || [ $? = 1 ] || echo failed >&3
}

# zstd takes a third of gzip's time. The mark before it is LINK_MARK in lib/digest/read/unpack.ts.
_ps_squeeze() {
  if _ps_has zstd; then printf '\001zstd-1\002' && zstd -1 -qc; else gzip -1; fi || echo failed >&3
}

# Runs stdin through the stage in $1, if any, and each whose setting is not empty.
_ps_send_log() {
  _ps_stages=
  [ $# = 0 ] || _ps_stages="|$1"
  [ -z "$_ps_range_start" ] || _ps_stages="$_ps_stages|_ps_skip_start"
  [ -z "$_ps_range_size" ] || _ps_stages="$_ps_stages|_ps_drop_end"
  [ -z "$_ps_unpacker" ] || _ps_stages="$_ps_stages|_ps_unpack"
  [ -z "$_ps_tail" ] || _ps_stages="$_ps_stages|_ps_last_lines"
  [ -z "$_ps_grep" ] || _ps_stages="$_ps_stages|_ps_matching_lines"
  [ -z "$_ps_pack" ] || ! { _ps_has zstd || _ps_has gzip; } || _ps_stages="$_ps_stages|_ps_squeeze"
  [ -n "$_ps_stages" ] || exec cat
  # ksh93 gives the last stage no process of its own, and cannot wait for jobs that are started there.
  [ -z "$_ps_cut_mark" ] || _ps_stages="$_ps_stages|cat"
  unset GZIP GREP_OPTIONS
  { _ps_failed=$(eval "${_ps_stages#?}" 3>&1 >&4); } 4>&1
  [ -z "$_ps_failed" ]
}

# A pipe's first bytes tell whether it is packed. They are gone once read, and so are written again.
# shellcheck disable=SC2046
_ps_send_pipe() {
  if ! _ps_has dd || ! _ps_has od; then
    if [ -n "$_ps_cut_mark" ] && _ps_has dd; then _ps_send_log _ps_pass_first_byte; else _ps_send_log; fi
    return
  fi
  set -- $(dd bs=1 count=4 2>/dev/null | od -An -v -b)
  case $* in
    '037 213 '*) _ps_unpacker=gzip ;;
    '375 067 172 130') _ps_unpacker=xz ;;
    '050 265 057 375') _ps_unpacker=zstd ;;
    '102 132 150 06'[1-7] | '102 132 150 07'[01]) _ps_unpacker=bzip2 ;;
  esac
  if [ -z "$_ps_tail$_ps_grep" ] && [ -n "$_ps_unpacker" ]; then
    [ "$_ps_unpacker" != gzip ] && _ps_has "$_ps_unpacker" || _ps_unpacker='' _ps_pack=''
  fi
  _ps_first_octals=$*
  _ps_send_log _ps_restore_start
}
