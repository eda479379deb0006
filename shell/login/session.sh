# shellcheck shell=sh disable=SC2154,SC1091,SC2013,SC2163
# The top of `main`. Given a second argument, this process becomes the user's shell; descriptor 7 is then stderr, and
# 5 the session's stdin. Its own stdin has what scripts.sh prints, which `start` reads from descriptor 4.

_ps_cwd=$1
_ps_dir=$PWD

_ps_read_files() {
  _ps_command=
  read -r _ps_plain <plain
  [ ! -s command ] || _ps_command=$(cat command)
}

if [ "$2" ]; then
  set -f
  IFS=$_ps_separator
  for _ps_pair in $(cat environ); do command export "$_ps_pair"; done
  unset IFS LC_PROMPTSSH
  set +f
  _ps_read_files || exit
  exec 4<&0 <&5 2>&7 5<&- 7>&-
  echo $$ 1<>life
  # What did not fit into the remote command comes with the channel.
  [ -e start ] || (. ./await) || exit
  set --
  . ./start
fi
