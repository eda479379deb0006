# shellcheck shell=sh disable=SC3067
# The remote command of a background session. $1 is `link:` and the private directory, by which watch.sh knows it in `ps`.

_ps_dir=$(printf %b "${1#link:}")
cd -P "$_ps_dir" && [ "${PWD##*/}" = "${_ps_dir##*/}" ] && [ -O . ] && exec sh link "$1"
