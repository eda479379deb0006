# shellcheck shell=sh disable=SC2154
# The read and ls tools. It follows bytes.sh and locate.sh.

# $_ps_first_line is negative if it counts from the end.
_ps_range_bytes() {
  case $_ps_first_line in
    1) _ps_first_bytes "$_ps_bytes" <"$_ps_real" ;;
    -*) tail -n "${_ps_first_line#-}" "$_ps_real" | _ps_first_bytes "$_ps_bytes" ;;
    *) tail -n "+$_ps_first_line" "$_ps_real" | _ps_first_bytes "$_ps_bytes" ;;
  esac
}

# Prints the resolved path, size, stamp and kind (range, whole, or whole and writable), then the content.
# A range has at most $_ps_lines lines and $_ps_bytes bytes, and is followed by the file's last $_ps_end_bytes.
_ps_read() {
  _ps_resolve "$1"
  _ps_readable
  printf '%s\000' "$_ps_real" "$_ps_size"
  # The files in /proc claim to be empty.
  if [ "$_ps_size" -gt 0 ] && [ "$_ps_size" -le "$_ps_most_whole" ]; then
    [ -w "$_ps_real" ] && printf '\000writable\000' || printf '\000whole\000'
    _ps_first_bytes $((_ps_most_whole + _ps_bytes)) <"$_ps_real"
    exit
  fi
  [ "$_ps_size" -gt "$_ps_most_stamped" ] || _ps_stamp
  printf '\000range\000'
  _ps_range_bytes | head -n "$_ps_lines"
  [ "$_ps_end_bytes" = 0 ] || [ "$_ps_size" = 0 ] || tail -c "$_ps_end_bytes" "$_ps_real"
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
  done | _ps_first_bytes "$2"
}
