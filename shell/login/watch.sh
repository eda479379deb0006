# shellcheck shell=sh disable=SC1091
# Waits for the channel. Where sshd allows no second session, a forwarded socket appearing is all that the client can say.

_ps_count=0
while [ -p requests ] && [ ! -e call ] && [ $((_ps_count += 1)) -lt 300 ]; do
  if [ -S socket ]; then
    mkfifo up down
    { socat - UNIX:socket || nc -U socket || ncat -U socket; } <up >down &
    sh link >up <down
    : >>failed
    exit
  fi
  # After two seconds, unless a session for the channel is still in the shell's start-up files.
  [ $_ps_count -gt 20 ] && ! grep -qs "[l]ink:.*${PWD##*/}" /proc/[0-9]*/cmdline && : >>failed
  sleep 0.1 || { sleep 1 && _ps_count=$((_ps_count + 9)); }
done
[ -e call ] || : >>failed
