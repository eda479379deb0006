# shellcheck shell=sh
# Prints the caller's own pane with its history. Arguments: the server, the pane, and how many lines are wanted.

_ps_read_tmux() {
  # A line may wrap over several rows, which -J joins.
  tmux -S "$1" capture-pane -p -J -t "$2" -S "-$(($3 * 4))"
}

_ps_read_screen() {
  _ps_copy=$(mktemp) || return
  trap 'rm -f "$_ps_copy"' 0
  # -X returns at once, and the answer to -Q comes after the command before it is done.
  screen -S "$1" -p "$2" -X hardcopy -h "$_ps_copy" >&2 </dev/null || return
  screen -S "$1" -p "$2" -Q echo "" >/dev/null </dev/null
  [ -s "$_ps_copy" ] || sleep 1
  cat "$_ps_copy"
}
