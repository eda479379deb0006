# shellcheck shell=sh
# Describes the host for the tools. It follows stop.sh.

# tcsh takes -l only as its sole argument, so the command goes to the shell's stdin. A profile may print, or never end,
# or leave an agent running that holds the pipe open.
_ps_login_path() {
  {
    sleep 5 >/dev/null &
    _ps_timer=$!
    (
      echo "exec sh -c 'echo; echo _ps_path=\"\$PATH\"'" | "${SHELL:-sh}" -l
      trap '' PIPE
      echo
      echo _ps_path=
      kill "$_ps_timer"
    ) &
    wait "$_ps_timer" && _ps_stop $! && echo && echo _ps_path=
  } 2>/dev/null | sed -n '/^_ps_path=/{s///p;q;}'
}

_ps_os() {
  # shellcheck disable=SC1091
  [ ! -r /etc/os-release ] || . /etc/os-release
  printf %s "${PRETTY_NAME:-$(uname -sr 2>/dev/null || cat /proc/sys/kernel/ostype)}"
}

# The argument says whether the login PATH is still to be found.
_ps_describe() {
  _ps_path=
  [ "$1" = no ] || _ps_path=$(_ps_login_path)
  PATH=${_ps_path:-$PATH}
  command -v bash >/dev/null && _ps_shell=bash || _ps_shell='sh'
  printf '%s\000' "$(_ps_os)" "$(id -un)" "$HOME" "$_ps_shell" "$PWD" "$PATH"
}
