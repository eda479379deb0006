# shellcheck shell=sh disable=SC2086,SC2012,SC2046
# What sshd prints at a login, and leaves out when it is given a command.

# pam_unix's warning. chage prints a date of three words and the days of warning, or `never`.
_ps_show_expiry() {
  set -- $(LC_ALL=C chage -l "$LOGNAME" | sed -n "/^Password exp/s/.*://p;/warning/s/.*://p")
  [ "$4" ] && _ps_days=$(($(date -ud "$1 $2 $3" +%s) / 86400 - $(date +%s) / 86400)) && [ $_ps_days -lt "$4" ] || return
  [ $_ps_days = 1 ] && _ps_unit=day || _ps_unit=days
  echo "Warning: your password will expire in $_ps_days $_ps_unit."
}

# As in pam_motd, /etc hides /run, which hides /usr/lib.
_ps_show_first() {
  for _ps_place in /etc /run /usr/lib; do
    [ -e "$_ps_place/$1" ] && cat "$_ps_place/$1" && return
  done
}

_ps_show_motd() {
  cat /run/motd.dynamic
  _ps_show_first motd
  ls /etc/motd.d /run/motd.d /usr/lib/motd.d | LC_ALL=C sort -u | while read -r _ps_file; do
    _ps_show_first "motd.d/$_ps_file"
  done
}

[ -e ~/.hushlogin ] || {
  (_ps_show_expiry)
  [ "$_ps_motd" ] && _ps_show_motd
} </dev/null
