# shellcheck shell=sh
# What sudo or doas starts. Its arguments are the login user's home and the id of the process that waits for sudo.

# Only root may signal another user's process. Anyone else learns from the refusal that it exists.
_ps_is_running() {
  kill -0 "$1" || case $(LC_ALL=C kill -0 "$1" 2>&1) in
    *[Pp]ermi*) ;;
    *) return 1 ;;
  esac
}

# The login user cannot signal these processes, so they watch for the call to be stopped.
_ps_watch_caller() {
  trap '' HUP INT
  while kill -0 $$ && _ps_is_running "$1"; do
    sleep 0.2
  done
  kill -0 $$ && _ps_stop $$
}

_PS_HOME=$1
(_ps_watch_caller "$2" &) </dev/null >/dev/null 2>&1
set --
# sudo passes TERM on to this shell alone, which must live until its children have been found.
trap : HUP INT TERM
