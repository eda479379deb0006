# shellcheck shell=sh disable=SC2154,SC2164
# The user's shell or command, without prompts. It travels as launch.sh does.
# plain_login.sh or plain_command.sh follows.

cd "$_ps_cwd"
[ "$KSH_VERSION" ] || unset SHLVL
unset OLDPWD LC_PROMPTSSH
