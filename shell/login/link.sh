# shellcheck shell=sh disable=SC2154
# The server's end of every channel: greets, then runs the one line that the client sends. Nothing follows that line
# until it is answered, so head may read ahead, where `read` would take a byte at a time.

echo "link $_ps_nonce"
eval "$(printf %b "$(head -n 1)")"
