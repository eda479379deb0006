# shellcheck shell=sh disable=SC2154,SC1091
# The first half of the remote command: makes the private directory and fills it. If it fails, launch.sh finds no directory.
# $0 is the directory's name. The arguments are pairs of a file's name and its content.

umask 77

# Under a tight `ulimit -u` our two processes would be the ones that the user needs. Five more must be possible.
( ( ( ( (:) && :) && :) && :) && :) || exit

_ps_fill() {
  while [ "$1" ]; do
    printf %s "$2" >"$1" || return
    shift 2
  done
  # These are later written in place, which still works once the disk is full, and under any umask.
  for _ps_file in relay pulse eager spare unstarted pid plain command; do echo >$_ps_file; done
  printf "%${_ps_reserve}s" "" >call || return
  mkfifo requests life &
  # Our parent is the `$SHELL -c` that sshd started. Until it execs, the system shows its environment as it was before any
  # start-up file ran. A forced command that has evaluated us is no such shell, and what it exported must stay.
  [ -z "$SSH_ORIGINAL_COMMAND" ] || grep -q "$0" /proc/$PPID/cmdline &&
    _ps_environ=$(tr "\0" "\37" </proc/$PPID/environ || . ./listing)
  # xonsh writes its title over it.
  case $_ps_environ in *HOME=*) printf %s "$_ps_environ" >environ ;; esac
  wait $!
}

for _ps_place in "$XDG_RUNTIME_DIR" "$TMPDIR" /tmp /dev/shm ~; do
  _ps_dir=$_ps_place/$0
  case $_ps_place in /*) mkdir "$_ps_dir" && cd "$_ps_dir" ;; *) false ;; esac || continue
  _ps_fill "$@" && exit
  rm -rf "$_ps_dir"
done
