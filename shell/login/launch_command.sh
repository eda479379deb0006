# shellcheck shell=sh
# The user's command, for launch.sh.

_ps_command=$(printf %b "${4#*:}")
