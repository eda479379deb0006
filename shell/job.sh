# shellcheck shell=sh
# Runs on the user's machine, as the leader of a new session. $1 is a pseudo-terminal, and the rest is a command.
# The command is a job of this shell's, as it would be of the user's. As the leader itself it could not be suspended, and
# its end would hang up on what it leaves running, such as the proxy of a persisting master.

# Opening it makes it the controlling terminal. bash controls jobs through its stderr.
exec 9>&2 <>"$1" 2<&0
shift
set -m

# Not a loop, which bash leaves when a job stops.
_ps_follow() {
  [ "$1" -gt 128 ] && kill -0 %1 2>/dev/null || exit "$1"
  # promptssh stops when this shell does, and wakes it.
  kill -STOP $$
  fg %1 >/dev/null
  _ps_follow $?
}

(exec "$@" 2>&9 9>&-)
_ps_follow $?
