# shellcheck shell=sh
# Questions on the user's terminal. Each function prints what was typed, and fails at Ctrl-D or without a terminal.

_ps_open_terminal() {
  exec </dev/tty 2>/dev/tty
  _ps_modes=$(stty -g 2>/dev/null)
  trap _ps_restore_modes EXIT
  trap 'exit 130' INT TERM
}

_ps_restore_modes() {
  [ -z "$_ps_modes" ] || stty "$_ps_modes"
}

# Prints whatever has been typed, an unfinished line too, and stops after a silence of $1 tenths of a second.
_ps_pending_input() {
  if [ "$_ps_modes" ]; then
    stty -icanon min 0 time "$1" && cat
    _ps_restore_modes
  else
    # BusyBox can be built without stty. Its shell changes the modes itself for read -n.
    # shellcheck disable=SC3045
    while IFS= read -r -t 1 -n 1 -d '' _ps_character 2>/dev/null; do printf %s "$_ps_character"; done
  fi
}

_ps_read_line() {
  printf %s "$1" >&2
  IFS= read -r _ps_line && printf %s "$_ps_line"
}

# Nothing that was typed before the question can answer it.
_ps_ask() {
  _ps_open_terminal
  _ps_pending_input 0 >/dev/null
  _ps_read_line "$1"
}

_ps_ask_secret() {
  _ps_open_terminal
  _ps_pending_input 0 >/dev/null
  trap '_ps_restore_modes; echo >&2' EXIT
  stty -echo && _ps_read_line "$1"
}

# Lines that arrive together with the first were pasted, and belong to the same message.
_ps_ask_message() {
  _ps_open_terminal
  _ps_read_line "$1" || exit
  echo
  [ "$_ps_modes" ] || return 0
  _ps_pasted=$(_ps_pending_input 0; echo .)
  [ "$_ps_pasted" != . ] || return 0
  printf %s "${_ps_pasted%.}"
  _ps_pending_input 3
}

_ps_show() {
  printf %s "$1" >/dev/tty
}
