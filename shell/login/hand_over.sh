# shellcheck shell=sh disable=SC2034
# The top of `start`. Under main.sh this process becomes the user's shell, which gets none of the parent's descriptors.

_ps_dir=$_PS_DIR
_ps_command=$2
if [ "$1$3" = parent ]; then
  echo $$ >&8
  exec 2>&7 7>&- 8>&- 9>&-
fi
