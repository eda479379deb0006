# shellcheck shell=sh
# Stops a process and all that descends from it, on servers that may have neither setsid nor ps.

_ps_children() {
  if [ -r /proc/self/status ]; then
    grep -ls "^PPid:.$1\$" /proc/[0-9]*/status | sed 's,^/proc/,,; s,/.*,,'
  else
    ps -A -o ppid= -o pid= | sed -n "s/^ *$1  *//p"
  fi
}

# Prints the tree's ids. Each process is frozen before its children are listed, so it starts no more.
_ps_freeze() {
  kill -STOP "$1" 2>/dev/null
  echo "$1"
  for _ps_child in $(_ps_children "$1"); do
    _ps_freeze "$_ps_child"
  done
}

# Returns after TERM. KILL follows in the background for whatever is left two seconds later.
# $2 may name a function, which is first given the frozen tree's ids.
# shellcheck disable=SC2086
_ps_stop() {
  _ps_tree=$(_ps_freeze "$1")
  ${2:-:} $_ps_tree
  kill -TERM $_ps_tree 2>/dev/null
  kill -CONT $_ps_tree 2>/dev/null
  (
    trap '' HUP INT
    for _ps_pause in 0.05 1 1; do
      sleep $_ps_pause
      _ps_left=
      for _ps_pid in $_ps_tree; do
        kill -0 "$_ps_pid" && _ps_left="$_ps_left $_ps_pid"
      done
      [ -n "$_ps_left" ] || exit
      _ps_tree=$_ps_left
    done
    kill -KILL $_ps_tree
  ) </dev/null >/dev/null 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- &
}
