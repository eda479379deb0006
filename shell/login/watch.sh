# shellcheck shell=sh disable=SC2086
# Waits for the channel. Where sshd allows no second session, a forwarded socket appearing is all that the client can say.

_ps_watch() {
  # Two seconds, and more on a slow link: sshd's process for this login is two round trips older than this one.
  read -r _ps_line </proc/$PPID/stat
  set -- $_ps_line
  _ps_count=${22:-0}
  read -r _ps_line </proc/$$/stat
  set -- $_ps_line
  _ps_wait=$((20 + (${22:-0} - _ps_count) / 3))
  _ps_count=0
  while [ -p requests ] && [ ! -e call ] && [ $((_ps_count += 1)) -lt 300 ]; do
    if [ -S socket ]; then
      mkfifo up down
      { socat - UNIX:socket || nc -U socket || ncat -U socket; } <up >down &
      sh link >up <down
      break
    fi
    # A session for the channel may still be in the shell's start-up files, or have just left them.
    if [ $_ps_count -gt $((_ps_wait < 99 ? _ps_wait : 99)) ]; then
      grep -qs "[l]ink:.*${PWD##*/}" /proc/[0-9]*/cmdline && _ps_seen=$_ps_count
      [ $((_ps_count - ${_ps_seen:-0})) -lt 20 ] || : >>failed
    fi
    sleep 0.1 || { sleep 1 && _ps_count=$((_ps_count + 9)); }
  done
  [ -e call ] || : >>failed
}
