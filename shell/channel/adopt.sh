# shellcheck shell=sh disable=SC2012
# Prints what brings the prompts into a shell that the session did not start. $1 is `sh` or `fish`.

_ps_print_export() {
  printf "export %s='%s'\n" "$1" "$(printf %s "$2" | sed "$_ps_quoting")"
}

_ps_dir=${0%/*}
if [ "$1" = fish ]; then _ps_quoting="s/[\\\\']/\\\\&/g"; else _ps_quoting="s/'/'\\\\''/g"; fi
_ps_print_export _PS_DIR "$_ps_dir"
_ps_print_export _PS_USER "$(ls -ld "$_ps_dir" | sed "s/^[^ ]*  *[^ ]*  *//; s/ .*//")"
_ps_print_export _PS_CALL "$(cat "$_ps_dir/finder")"
_ps_print_export _PS_NAMES "$(cat "$_ps_dir/names")"
_ps_print_export _PS_BIN ""
cat "$_ps_dir/adopt.$1"
