# shellcheck shell=sh disable=SC2163,SC1090,SC1091,SC2016,SC2207,SC3000-SC3061,SC2086,SC2154,SC2157,SC1007,SC2209
# The ENV file of a login in bash or the sh and ksh families. It reads the profiles itself, since one may replace ENV.

_ps_start=${_PS_START-}
ENV=${_PS_OLD-}
[ "$ENV" ] || unset ENV
unset _PS_OLD _PS_START

if [ "${0##*[/-]}" = bash ]; then
  # Leave the POSIX mode that made bash read this file.
  set +o posix
  shopt -u inherit_errexit 2>/dev/null
  [ "$HISTFILE" = ~/.sh_history ] && HISTFILE=~/.bash_history
  [ "$MAILCHECK" = 600 ] && MAILCHECK=60
  BASH_ARGV0=-bash
  # At a hang-up bash may see end of file before the janitor's signal, and must still pass it on to its jobs.
  trap "[ -t 0 ]||shopt -s huponexit" 0
  # Before the profiles, whose own definitions replace ours, and which may start tmux or another shell.
  _ps_define bash
  grep -Eqs "^[^#]*(tmux|screen -|exec .*(screen|bash|SHELL))" ~/.*profile ~/.bash[_r][lc]* /etc/profile.d/* && _ps_export ""
  # A file's last status must not count as a failure. Without `builtin`, `&& :` would turn `set -e` off inside the file too.
  [ -r /etc/profile ] && builtin . /etc/profile && :
  _ps_extend_path
  for _ps_profile in ~/.bash_{profile,login} ~/.profile ""; do
    [ -r "$_ps_profile" ] && break
  done
  [ "$_ps_profile" ] && builtin . "$_ps_profile" && :
  # This ends the export.
  _ps_exporter=
  [ -n x ]
  _ps_wrap
else
  _ps_define sh
  # Without `command`, an error in one file would end this one too, and skip the others. pdksh and mksh go on by
  # themselves, and with it would forget what `typeset` has set.
  _ps_file= _ps_guard=command
  case ${KSH_VERSION-} in
    V*) _ps_file=~/.kshrc ;;
    *MIR*) _ps_file=~/.mkshrc _ps_guard= ;;
    ?*) _ps_guard= ;;
  esac
  [ "$_ps_start" ] && [ -r /etc/profile ] && $_ps_guard . /etc/profile
  _ps_extend_path
  [ "$_ps_start" ] && [ -r ~/.profile ] && $_ps_guard . ~/.profile
  eval "_ps_file=\"${ENV:-$_ps_file}\""
  [ -r "$_ps_file" ] && $_ps_guard . "$_ps_file"
  # With no scripts in PATH, subshells come here too. The finder names this file only while the session lives.
  [ "$_PS_BIN" ] || export _PS_OLD="${ENV-}" ENV='$(/bin/sh -c "$_PS_CALL" +env)'
fi
_ps_extend_path
