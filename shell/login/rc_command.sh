# shellcheck shell=sh disable=SC1090
# Read before the user's command by bash and the sh and ksh families.

if [ "$0" = bash ]; then
  BASH_ENV=$_PS_OLD
  [ "$BASH_ENV" ] || unset BASH_ENV
  _ps_define bash
  _ps_dir=$PWD
  [ -r ~/.bashrc ] && . ~/.bashrc </dev/null >/dev/null 2>&1
  [ "$PWD" = "$_ps_dir" ] || command cd "$_ps_dir" || :
else
  _ps_path
  _ps_define sh
fi
_ps_command=$_PS_COMMAND
unset _PS_OLD _PS_START _PS_COMMAND
_ps_path
