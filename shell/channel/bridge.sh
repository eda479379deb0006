# shellcheck shell=sh disable=SC2154,SC2016
# Connects to the forwarded port and leaves the link running there, so that this session can end. Prints `ok` if it can try.
# The secrets arrive on stdin and never stand in an argv.

_ps_prove() {
  echo "$_ps_ours"
  read -r _ps_line && [ "$_ps_line" = "$_ps_theirs" ] && /bin/sh link
}

# The netcats disagree on flags and on end of input, so none is used and nc is killed at the end.
_ps_through_nc() {
  rm -f nc.up nc.down
  mkfifo nc.up nc.down || return
  "$1" 127.0.0.1 "$_ps_port" <nc.up >nc.down &
  _ps_prove >nc.up <nc.down
  kill -KILL $!
}

_ps_through_bash() {
  _ps_ours=$_ps_ours _ps_theirs=$_ps_theirs bash --norc -c '
    exec <>"/dev/tcp/127.0.0.1/$0" >&0 || exit
    echo "$_ps_ours"
    read -r _ps_line && [ "$_ps_line" = "$_ps_theirs" ] && exec /bin/sh link' "$_ps_port"
}

trap '' HUP
if [ "$_ps_channel" = bashtcp ]; then
  command -v bash >/dev/null || exit
  _ps_through_bash </dev/null >/dev/null 2>&1 &
else
  _ps_program=$(command -v nc || command -v ncat || command -v netcat) || exit
  _ps_through_nc "$_ps_program" </dev/null >/dev/null 2>&1 &
fi
echo ok
