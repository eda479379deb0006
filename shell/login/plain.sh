# shellcheck shell=sh disable=SC2154
# The user's shell or command, without prompts.

[ "$KSH_VERSION" ] || unset SHLVL
[ "$_ps_command" ] && exec "$SHELL" -c "$_ps_command"
exec "$SHELL" -l
