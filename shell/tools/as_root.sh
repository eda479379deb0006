# shellcheck shell=sh
# What sudo starts. Its arguments are the login user's home and the id of the process that waits for sudo.

# That user cannot signal root's processes, so root watches for the call to be stopped.
_ps_watch() {
  trap '' HUP INT
  while kill -0 $$ && kill -0 "$1"; do
    sleep 0.2
  done
  kill -0 $$ && _ps_stop $$
}

_ps_home=$1
(_ps_watch "$2" &) </dev/null >/dev/null 2>&1
set --
# sudo passes TERM on to this shell alone, which must live until its children have been found.
trap : HUP INT TERM
