# shellcheck shell=sh disable=SC2154
# The server's end of every channel: greets, then runs the one line that the client sends.

unset TMOUT
echo "link $_ps_nonce"
read -r _ps_line && eval "$(printf %b "$_ps_line")"
