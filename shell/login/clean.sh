# shellcheck shell=sh disable=SC3013
# Ends the callers and any link that still waits behind an nc, and removes the private directory, from inside it.
# The janitor and the relay may both run this.

_ps_clean() {
  _ps_hidden=.${PWD##*/}
  # BusyBox's rm leaves a directory in which the other has just removed a file.
  set -- requests ~/"$_ps_hidden" ~/"$_ps_hidden+" "/dev/shm/$_ps_hidden+"
  rm -rf "$@" || rm -rf "$@"
  for _ps_pipe in *.in *down; do
    [ -p "$_ps_pipe" ] && echo !end 1<>"$_ps_pipe"
  done
  # A caller that is ending may still make a file.
  for _ps_attempt in 1 2 3; do
    [ . -ef "$PWD" ] && rm -rf "$PWD"
  done
}
