# shellcheck shell=sh
# The first thing that the tools' connection runs. It says how it finds the session, in a line that starts with $_ps_mark,
# and runs its arguments on two pipes.

_ps_report() {
  printf '\036%s %s\n' "${_ps_mark-}" "$1"
}

# A terminal's input stays in lines, so that Ctrl-D still ends it: a recorder gives no other sign of a lost link.
# In mksh and OpenBSD's sh, printf is a program, and every user could read its arguments.
_ps_decode() {
  while IFS= read -r _ps_line; do
    # shellcheck disable=SC3037
    case ${KSH_VERSION-} in
      *' KSH '*) print -n -- "$_ps_line" ;;
      *) printf %b "$_ps_line" ;;
    esac
  done
}

_ps_connect() {
  if [ ! -t 0 ] && [ ! -t 1 ]; then
    _ps_report pipes
    exec "$@"
  fi
  if ! stty -echo -opost icanon; then
    _ps_report no-stty
    exit 1
  fi
  _ps_report terminal
  # Away from the terminal, no command can ask there, or be hung up with it.
  ! command -v setsid >/dev/null || set -- setsid "$@"
  _ps_decode | "$@" 2>/dev/null | {
    cat
    kill $$
  }
}
