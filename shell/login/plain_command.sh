# shellcheck shell=sh disable=SC2154
exec "${SHELL:-sh}" -c "$_ps_command"
