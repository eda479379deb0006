# shellcheck shell=sh disable=SC3044,SC3045
# For what reads and writes the user's files: all that reset.sh has no room for. Where sh is bash, no exported option goes
# on to the next shell, and no exported function stands in for a command. Others stay, such as `module`.

if [ "${BASH_VERSINFO-}" ]; then
  export -n SHELLOPTS BASHOPTS
  for _ps_function in $(declare -Fx); do
    if type -P -- "$_ps_function" || enable -- "$_ps_function"; then unset -f -- "$_ps_function"; fi
  done >/dev/null 2>&1
fi
