# shellcheck shell=sh disable=SC2154,SC2086
# Read in the private directory. Returns once a relay runs, and asks the client for a channel if none does.

# BusyBox's kill takes an empty word for its own group.
_ps_is_linked() {
  read -r _ps_relay _ps_reader <relay && [ "$_ps_reader" ] && kill -0 $_ps_relay && kill -0 $_ps_reader
} 2>/dev/null

# A pane passes over a session that is marked `silent`, if it has another. $_ps_reason says why this one is of no use.
_ps_give_up() {
  [ -p requests ] || _ps_reason="the session has ended"
  true 2>/dev/null >silent && [ "$_PS_OLDER" ] && _PS_call_again "$@"
  echo "promptssh: $_ps_reason" >&2
  exit 1
}

# The client has no way to say that it was refused, so a deadline decides, in milliseconds.
_ps_await() {
  echo want $_ps_relay 1<>life
  _ps_waited=0 _ps_deadline=5000
  [ -e silent ] && _ps_deadline=2000
  [ -d /proc/$$ ] || _ps_deadline=15000
  _ps_reason="this server allows neither a second session nor a forwarded socket, or the login is suspended"
  until _ps_is_linked; do
    [ -S socket ] && echo connect 1<>life
    if [ $_ps_waited -gt $_ps_deadline ]; then
      [ -e taken ] && _ps_reason="this server allows no second session, and needs socat or nc -U for a forwarded socket"
      grep -qs "[l]ink:.*${PWD##*/}" /proc/[0-9]*/cmdline || return
      _ps_reason="a second session is stuck in start-up files"
      [ $((_ps_deadline += 2000)) -lt 60000 ] || return
    fi
    [ -p requests ] || return
    [ $_ps_waited -lt 400 ] && _ps_step=004 || _ps_step=100
    sleep 0.$_ps_step || { sleep 1 && _ps_step=1000; } || return
    _ps_waited=$((_ps_waited + _ps_step))
  done
} 2>/dev/null

_ps_is_linked || _ps_await || {
  _ps_reason="no channel: $_ps_reason"
  _ps_give_up "$@"
}
