# shellcheck shell=sh disable=SC2046,SC2086
# Read in the private directory, by a subshell. Tells the client if the login's server is OpenSSH's, which takes a remote
# command of any length. A forced command may stand between that server and our main.sh.

read -r _ps_pid <pid
while [ "${_ps_pid:-0}" -gt 1 ]; do
  if read -r _ps_line <"/proc/$_ps_pid/stat"; then
    _ps_program=${_ps_line#*\(}
    set -- ${_ps_line##*\)}
    set -- "$2" "${_ps_program%\)*}"
  else
    set -- $(ps -o ppid= -o comm= -p "$_ps_pid")
  fi
  case ${2##*/} in
    sshd | sshd: | sshd-session*) echo openssh 1<>life && exit ;;
    dropbear*) exit ;;
  esac
  _ps_pid=$1
done
