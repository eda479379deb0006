# shellcheck shell=sh disable=SC2012,SC2086,SC2154
# What sshd prints at a login, and leaves out when it is given a command.

# pam_unix's warning.
_ps_show_expiry() {
  _ps_aging=$(LC_ALL=C chage -l "$LOGNAME")
  _ps_date=${_ps_aging#*expires*: }
  case $_ps_date in [A-Z]*) ;; *) return ;; esac
  _ps_days=$(($(date -ud "${_ps_date%%?Pass*}" +%s) / 86400 - $(date +%s) / 86400))
  [ $_ps_days = 1 ] || _ps_plural=s
  [ $_ps_days -lt "${_ps_aging##* }" ] && [ $_ps_days -ge 0 ] && echo "Warning: your password will expire in $_ps_days day$_ps_plural."
}

# As in pam_motd, /etc hides /run, which hides /usr/lib, and the files of motd.d come in the order of their names.
_ps_show_first() {
  for _ps_place in /etc /run /usr/lib; do
    [ -e "$_ps_place/$1" ] && cat "$_ps_place/$1" && return
  done
}

_ps_show_motd() {
  [ -e /run/motd.dynamic ] && cat /run/motd.dynamic
  _ps_show_first motd
  for _ps_file in /etc/motd.d/* /run/motd.d/* /usr/lib/motd.d/*; do
    [ -e "$_ps_file" ] || continue
    ls /etc/motd.d /run/motd.d /usr/lib/motd.d | LC_ALL=C sort -u | while read -r _ps_file; do
      _ps_show_first "motd.d/$_ps_file"
    done
    break
  done
}

# install.sh works meanwhile, and waits for this.
[ -e ~/.hushlogin ] || {
  (_ps_show_expiry)
  [ "$_ps_motd" ] && _ps_show_motd
} &
