# shellcheck shell=sh disable=SC2034
# The top of `start`. Under main.sh this process becomes the user's shell, and tells the janitor its id.

_ps_dir=$_PS_DIR
_ps_command=$2
if [ "$1$3" = parent ]; then
  echo $$ >&6
  exec 6>&-
fi
