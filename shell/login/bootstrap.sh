# shellcheck shell=sh disable=SC2154
# The remote command. It makes the private directory, fills it and becomes main.sh, so that `ps` shows no long line.
# Arguments, all escaped: the directory's name, the user's command, finder.sh, then pairs of file name and content.

_ps_name=$1$$
_ps_command=$(printf %b "$2")
_PS_CALL=$(printf %b "$3")
shift 3

# sshd shows no MOTD when it is given a command.
[ "$_ps_motd" ] && [ ! -e ~/.hushlogin ] && cat /run/motd.dynamic /etc/motd /etc/motd.d/* /run/motd.d/* 2>/dev/null
# Nor would a login start where the start-up files have gone on the way here.
[ "$_ps_command" ] || [ "$PWD" = "$HOME" ] || cd 2>/dev/null || :

_ps_fill() {
  while [ $# != 0 ]; do
    printf %b "$2" >"$_ps_dir/$1" || return
    shift 2
  done
  mkfifo "$_ps_dir/requests" "$_ps_dir/life"
} 2>/dev/null

for _ps_dir in "$XDG_RUNTIME_DIR" "$TMPDIR" /tmp /dev/shm "$HOME"; do
  case $_ps_dir in /*) ;; *) continue ;; esac
  _ps_dir=${_ps_dir%/}/$_ps_name
  mkdir -m 700 "$_ps_dir" 2>/dev/null || continue
  if _ps_fill "$@"; then
    export _PS_CALL _PS_DIR="$_ps_dir" _PS_USER="$LOGNAME"
    exec sh "$_ps_dir/main" "$_ps_command"
  fi
  rm -rf "$_ps_dir"
done

# Nothing is writable, so the greeting names no directory. plain.sh follows.
printf "\033_%s\a" "$_ps_nonce" >&2
