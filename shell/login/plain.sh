# shellcheck shell=sh disable=SC2154,SC2164
# The user's shell or command, without prompts. It travels as launch.sh does.

cd "$_ps_cwd"
[ "$KSH_VERSION" ] || unset SHLVL
unset OLDPWD LC_PROMPTSSH
[ "$_ps_command" ] && exec "${SHELL:-sh}" -c "$_ps_command"
# Not every shell takes -l. sshd puts a dash before the name, which dash's own exec cannot do.
command -v bash >/dev/null && exec bash --norc -pc "exec -l \"\$0\"" "${SHELL:-sh}"
exec "${SHELL:-sh}" -l
