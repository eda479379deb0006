# shellcheck shell=sh disable=SC2163,SC1090,SC1091,SC2016,SC2207,SC3000-SC3061,SC2086,SC2154,SC2157
# The ENV file of a login in bash or the sh and ksh families. It reads the profiles itself, since one may replace ENV.

_ps_start=${_PS_START-}
ENV=${_PS_OLD-}
[ "$ENV" ] || unset ENV
unset _PS_OLD _PS_START

if [ "${0##*/}" = bash ]; then
  # Leave the POSIX mode that made bash read this file.
  set +o posix
  shopt -u inherit_errexit 2>/dev/null
  [ "$HISTFILE" = ~/.sh_history ] && HISTFILE=~/.bash_history
  [ "$MAILCHECK" = 600 ] && MAILCHECK=60
  BASH_ARGV0=-bash
  # At a hang-up bash may see end of file before the janitor's signal, and must still pass it on to its jobs.
  trap "[ -t 0 ]||shopt -s huponexit" EXIT
  # Before the profiles, whose own definitions replace ours, and which may start tmux or another shell.
  _ps_define bash
  grep -Eqs "^[^#]*(tmux|screen -|exec .*(screen|bash|SHELL))" ~/.*profile ~/.bash[_r][lc]* /etc/profile.d/* && _ps_export ""
  [ -r /etc/profile ] && . /etc/profile
  _ps_extend_path
  for _ps_profile in ~/.bash_profile ~/.bash_login ~/.profile ""; do
    [ -r "$_ps_profile" ] && break
  done
  [ "$_ps_profile" ] && . "$_ps_profile"
  # This ends the export.
  _ps_exporter=
  [ -n now ]
  _ps_wrap
else
  _ps_define sh
  [ "$_ps_start" ] && [ -r /etc/profile ] && . /etc/profile
  _ps_extend_path
  [ "$_ps_start" ] && [ -r ~/.profile ] && . ~/.profile
  case ${KSH_VERSION-} in
    *MIRBSD*) _ps_file=~/.mkshrc ;;
    Version*) _ps_file=~/.kshrc ;;
    *) _ps_file= ;;
  esac
  eval "_ps_file=\"${ENV:-$_ps_file}\""
  [ -r "$_ps_file" ] && . "$_ps_file"
  # With no scripts in PATH, subshells come here too. The finder names this file only while the session lives.
  [ "$_PS_BIN" ] || export _PS_OLD="${ENV-}" ENV='$(/bin/sh -c "$_PS_CALL" +env)'
fi
_ps_extend_path
