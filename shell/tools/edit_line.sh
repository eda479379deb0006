# shellcheck shell=bash
# Reads one message at the agent's prompt in a login's shell, with bash's readline, so that no key waits for the link.
# stdin has lines that start with p (the prompt), h (history, oldest first) or c (what Tab may complete).
# Prints what was typed. Exits with 69 if it cannot edit here, 130 at Ctrl-C and 1 at Ctrl-D.

[ "${BASH_VERSINFO[0]}" -ge 5 ] && [ "${TERM:-dumb}" != dumb ] || exit 69
unset HISTFILE HISTSIZE HISTCONTROL HISTIGNORE TMOUT
_ps_completions=()
while IFS= read -r _ps_line; do
  case $_ps_line in
    p*) _ps_prompt=${_ps_line:1} ;;
    h*) history -s -- "${_ps_line:1}" ;;
    c*) _ps_completions+=("${_ps_line:1}") ;;
  esac
done

# Only a command is completed, since a pasted line may hold tabs.
_ps_complete() {
  local _ps_each _ps_common _ps_matches=()
  for _ps_each in "${_ps_completions[@]}"; do
    [[ $READLINE_LINE && $_ps_each == "$READLINE_LINE"* ]] && _ps_matches+=("$_ps_each")
  done
  if [ ${#_ps_matches[@]} = 0 ]; then
    READLINE_LINE=${READLINE_LINE:0:READLINE_POINT}$'\t'${READLINE_LINE:READLINE_POINT}
    READLINE_POINT=$((READLINE_POINT + 1))
    return
  fi
  _ps_common=${_ps_matches[0]}
  for _ps_each in "${_ps_matches[@]}"; do
    until [[ $_ps_each == "$_ps_common"* ]]; do _ps_common=${_ps_common%?}; done
  done
  [[ $_ps_common != "$READLINE_LINE" || ${#_ps_matches[@]} = 1 ]] || (IFS=$'\t' && echo "${_ps_matches[*]}" >&2)
  READLINE_LINE=$_ps_common READLINE_POINT=${#_ps_common}
}

_ps_cancel() {
  printf '%s' "$_ps_prompt$READLINE_LINE^C" >&2
  exit 130
}

# readline would stop itself some time after the others, perhaps once they had been continued. So a child stops in its place.
_ps_suspend() (
  trap - TSTP
  _ps_editing=$(stty -g)
  stty "$_ps_modes"
  kill -TSTP 0
  stty "$_ps_editing"
)

exec </dev/tty 2>/dev/tty || exit 69
_ps_modes=$(stty -g 2>/dev/null) || exit 69
trap 'stty "$_ps_modes"' EXIT
# Ctrl-C is a key here. As a signal it would start the next prompt while this one still has the terminal.
stty -icanon intr undef susp undef min 1 time 0 || exit 69
trap '' TSTP
set -o emacs
bind 'set enable-bracketed-paste off' 'set convert-meta off' 'set input-meta on' 'set output-meta on'
bind '"\e\C-m": "\C-e\\\C-m"'
bind -x '"\C-i": _ps_complete'
bind -x '"\C-c": _ps_cancel'
bind -x '"\C-z": _ps_suspend'
IFS= read -r -e -p "$_ps_prompt" _ps_line || exit 1
printf '%s\n' "$_ps_line"

# Lines that arrive together with the first were pasted, and belong to the same message.
stty min 0 time 0
_ps_pasted=$(cat; echo .)
[ "$_ps_pasted" != . ] || exit 0
printf %s "${_ps_pasted%.}"
stty time 3 && cat
