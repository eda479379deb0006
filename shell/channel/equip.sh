# shellcheck shell=sh disable=SC2015,SC2154,SC3067
# Readies the private directory for calls, before the relay starts. The disk may be full by now.

unset TMOUT
umask 77
[ -e silent ] || [ -e taken ] && rm -f silent taken
# Half of an earlier relay may still read `requests`.
[ "$_ps_replaced" ] && kill -KILL "$_ps_replaced"

# A second directory, for calls that find the first one full. Links lead back to the files that all calls share.
_ps_make_spare() {
  for _ps_place in /dev/shm ~; do
    _ps_spare=$_ps_place/.${PWD##*/}+
    [ "$_ps_place" != "${PWD%/*}" ] && mkdir "$_ps_spare" || continue
    ln -s "$PWD/requests" "$PWD/life" "$PWD/relay" "$PWD/pulse" "$PWD/silent" "$_ps_spare" &&
      printf '%s\n' "$_ps_spare" 1<>spare && return
    rm -rf "$_ps_spare"
  done
  _ps_spare=
}

# Arguments: a file's name and its content. Half a script is worse than none.
_ps_write() {
  [ -e "$1" ] || printf '%s\n' "$2" >"$1" || rm -f "$1"
}

read -r _ps_spare <spare
[ -O "$_ps_spare" ] && [ ! -h "$_ps_spare" ] || _ps_make_spare
# The session may have ended meanwhile.
[ -p requests ] || { rm -rf "$_ps_spare" && exit; }
