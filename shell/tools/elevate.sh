# shellcheck shell=sh disable=SC2016
# Runs sh as another user. Its arguments: where the password comes from (terminal, stdin or none), the user (empty for
# root), and the sh. That gets the login user's home and the id of the process that waits for it.

_ps_elevate() {
  _ps_source=$1 _ps_user=$2 _ps_program=$3
  case $_ps_user:$(id -u) in
    :0) exec sh -c "$_ps_program" sh "$HOME" 1 ;;
  esac

  if command -v sudo >/dev/null; then
    set -- sudo
    [ "$_ps_source" != stdin ] || set -- sudo -k -S -p ''
  elif command -v doas >/dev/null; then
    set -- doas
  elif [ "$(id -u)" = 0 ]; then
    # A container, or Debian with a root password, has no sudo.
    sh -c '"$@" $$; exit $?' sh su -s /bin/sh -c "$_ps_program" -- "$_ps_user" sh "$HOME"
    exit
  else
    echo 'neither sudo nor doas is installed' >&2
    exit 1
  fi
  [ "$_ps_source" != none ] || set -- "$@" -n
  [ -z "$_ps_user" ] || set -- "$@" -u "$_ps_user"
  # A subshell cannot tell its own process id, so a new sh does the waiting.
  sh -c '"$@" $$; exit $?' sh "$@" -- /bin/sh -c "$_ps_program" sh "$HOME"
}
