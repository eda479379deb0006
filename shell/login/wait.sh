# shellcheck shell=sh disable=SC2154
# `start` when the real one did not fit into the bootstrap, and comes with the channel. plain.sh follows.

# The finder waits for the channel, and says why if there is none.
sh -c "$_PS_CALL" wait+ && exec sh "$_ps_dir/start" "" "$_ps_command"
