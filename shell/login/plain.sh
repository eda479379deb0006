# shellcheck shell=sh disable=SC2154,SC2164
# The user's shell or command, without prompts. It travels as launch.sh does. For a login, plain_login.sh follows.

cd "$_ps_cwd"
[ "$KSH_VERSION" ] || unset SHLVL
unset OLDPWD LC_PROMPTSSH
[ "$_ps_command" ] && exec "${SHELL:-sh}" -c "$_ps_command"
