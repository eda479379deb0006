# shellcheck shell=sh disable=SC1090,SC1091
# Read before the user's command by bash and the sh and ksh families.

_ps_command=$_PS_COMMAND
unset _PS_START _PS_COMMAND
if [ "$0" = bash ]; then
  BASH_ENV=$_PS_OLD
  [ "$BASH_ENV" ] || unset BASH_ENV
  _ps_define bash
  _ps_cwd=$PWD
  {
    [ -r /etc/bash.bashrc ] && . /etc/bash.bashrc
    [ -r ~/.bashrc ] && . ~/.bashrc
  } </dev/null >/dev/null 2>&1
  [ "$PWD" = "$_ps_cwd" ] || command cd "$_ps_cwd" || :
  _ps_wrap
else
  _ps_extend_path
  _ps_define sh
fi
unset _PS_OLD
_ps_extend_path
