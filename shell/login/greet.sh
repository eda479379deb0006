# shellcheck shell=sh disable=SC2154
# Tells the client that the bootstrap runs, and in which directory. sshd shows no MOTD when it is given a command.

_ps_greet() {
  printf "\033_%s%s\a" "$_ps_nonce" "$1" >&2
  [ "$_ps_motd" ] && [ ! -e "$HOME/.hushlogin" ] && cat /run/motd.dynamic /etc/motd 2>/dev/null
}
