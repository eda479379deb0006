# shellcheck shell=sh
# The user's command, for launch.sh.

# As in reset.sh, for which there is no room here.
set +Ceuf
unset -f cd rm
_ps_command=$(printf %b "${4#*:}")
