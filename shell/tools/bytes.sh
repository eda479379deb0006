# shellcheck shell=sh

# Passes on the first $1 bytes of stdin. OpenBSD's head has no -c, and macOS's takes no 0.
_ps_first_bytes() {
  [ "$1" != 0 ] || return 0
  if [ -n "${_ps_head_counts-}" ] || head -c 1 </dev/null 2>/dev/null; then
    head -c "$1"
  else
    # Blocks of one byte, since a larger one may come short from a pipe and would count all the same.
    dd ibs=1 obs=4096 count="$1" 2>/dev/null
  fi
}
