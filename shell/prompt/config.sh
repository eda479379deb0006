# shellcheck shell=sh disable=SC2154
# Sends configuration files to lib/prompt/helpers/config.ts. It builds on shell/tools/locate.sh.
# Each record is a snapshot or an error, then _ps_record_mark, a status of three digits, the name and a NUL.

_ps_end_record() {
  printf '%s%03d%s\000' "$_ps_record_mark" "$1" "$2"
}

# A file that the user named may be a pipe, as from <(…). Arguments: its path, and the largest size.
_ps_send_named() {
  if [ -e "$1" ] && [ ! -f "$1" ] && [ ! -d "$1" ]; then
    printf '%s\000' '' no pipe
    cat "$1" 2>&1
  else
    (_ps_snapshot "$1" "$2") 2>&1
  fi
  _ps_end_record $? "$1"
}

# Past the last that may be sent, a file is only named, as one that is too large.
_ps_send_included() {
  if [ "$_ps_files_left" -gt 0 ]; then (_ps_snapshot "$1" "$_ps_largest_include") 2>&1; else (exit 72); fi
  _ps_end_record $? "$1"
  _ps_files_left=$((_ps_files_left - 1))
}

# Sends what a pattern matches, and for a directory the files in it. Fails if it matches nothing.
# shellcheck disable=SC2086
_ps_send_pattern() {
  IFS=
  set -- $1
  unset IFS
  [ -e "$1" ] || [ -L "$1" ] || return
  for _ps_match; do
    [ -d "$_ps_match" ] || { _ps_send_included "$_ps_match"; continue; }
    for _ps_member in "${_ps_match%/}"/*; do
      [ ! -f "$_ps_member" ] || _ps_send_included "$_ps_member"
    done
  done
}

# Arguments: the patterns that one directive may mean. The first that matches is taken, and a nameless record follows.
_ps_send_include() {
  for _ps_pattern; do
    _ps_send_pattern "$_ps_pattern" && break
  done
  _ps_end_record 0 ''
}
