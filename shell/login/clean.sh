# shellcheck shell=sh disable=SC3013
# Ends the callers and any link that still waits behind an nc, and removes the private directory, from inside it.
# The janitor and the relay may both run this.

_ps_clean() {
  rm -f "$HOME/.${PWD##*/}" requests
  for _ps_file in *.in *down; do
    [ -p "$_ps_file" ] && echo !end 1<>"$_ps_file"
  done
  # A caller that is ending may still make a file.
  for _ps_count in 1 2 3; do
    [ . -ef "$PWD" ] && rm -rf "$PWD"
  done
}
