# shellcheck shell=sh disable=SC2154
# The read tool. It follows locate.sh.

# Arguments: the path, the largest file to stamp, the largest to send whole, the first line (negative from the end),
# how many lines, how many bytes, and how many bytes of the end to add.
# Prints the resolved path, size, stamp and kind (range, whole, or whole and writable), then the content.
_ps_read() {
  _ps_resolve "$1"
  _ps_readable
  printf '%s\000' "$_ps_real" "$_ps_size"
  # The files in /proc claim to be empty.
  if [ "$_ps_size" -gt 0 ] && [ "$_ps_size" -le "$3" ]; then
    [ -w "$_ps_real" ] && printf '\000writable\000' || printf '\000whole\000'
    exec head -c $(($3 + $6)) "$_ps_real"
  fi
  [ "$_ps_size" -gt "$2" ] || _ps_stamp
  printf '\000range\000'
  case $4 in
    1) head -c "$6" "$_ps_real" | head -n "$5" ;;
    -*) tail -n "${4#-}" "$_ps_real" | head -c "$6" | head -n "$5" ;;
    *) tail -n "+$4" "$_ps_real" | head -c "$6" | head -n "$5" ;;
  esac
  [ "$7" = 0 ] || [ "$_ps_size" = 0 ] || tail -c "$7" "$_ps_real"
}

# Prints the resolved path, then each entry with a mark for its kind.
_ps_list() {
  _ps_resolve "$1"
  [ -e "$_ps_real" ] || exit 70
  [ -d "$_ps_real" ] || _ps_fail 'it is not a directory'
  [ -r . ] || exit 71
  printf '%s\000' "$_ps_real"
  for _ps_name in .* *; do
    case $_ps_name in . | ..) continue ;; esac
    if [ -d "$_ps_name" ]; then
      printf '%s/\000' "$_ps_name"
    elif [ -L "$_ps_name" ]; then
      printf '%s@\000' "$_ps_name"
    elif [ -e "$_ps_name" ]; then
      printf '%s\000' "$_ps_name"
    fi
  done | head -c "$2"
}
