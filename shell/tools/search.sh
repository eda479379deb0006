# shellcheck shell=sh disable=SC2154,SC2016
# The find and grep tools. It follows locate.sh. Whichever program walks the tree, the same filters come after it.
# Paths start with ./ on the way.
# Names that hold a newline are skipped, since lists here are lines.

export LC_ALL=C
unset GREP_OPTIONS
_ps_newline=$(printf '\n.')
_ps_newline=${_ps_newline%.}

_ps_walk() {
  find . \( -name .git -o -name node_modules -o -name "*$_ps_newline*" \) -prune -o "$@"
}

# Debian calls it fdfind, and has another program named fd.
_ps_everything() {
  set -- --hidden --no-ignore --show-errors --color never -E .git -E node_modules -E "*$_ps_newline*"
  if command -v fdfind >/dev/null; then
    fdfind "$@"
  elif command -v fd >/dev/null && fd --version 2>/dev/null | grep -q '^fd '; then
    fd "$@"
  else
    _ps_walk ! -name . -print
  fi | sed 's,^\./,,; s,^,./,; s,/$,,'
}

_ps_fitting() {
  if [ -n "$_ps_glob" ]; then
    "$@" | grep -a -E -e "$_ps_glob"
  else
    "$@"
  fi
}

# The first $1 in order, or without sort the first $2 to come.
_ps_first() {
  if command -v sort >/dev/null; then
    sort | head -n "$1"
  else
    head -n "$2"
  fi
}

_ps_enter() {
  _ps_resolve "$1"
  [ -e "$_ps_real" ] || exit 70
  [ -r "$_ps_real" ] || exit 71
  printf '%s\000' "$_ps_real"
  set -f
  IFS=$_ps_newline
}

_ps_find() {
  _ps_enter "$1"
  [ -d "$_ps_real" ] || _ps_fail 'it is not a directory'
  for _ps_name in $(_ps_fitting _ps_everything | _ps_first "$2" "$3"); do
    [ -d "$_ps_name" ] && [ ! -L "$_ps_name" ] && _ps_name=$_ps_name/
    printf '%s\n' "${_ps_name#./}"
  done
}

# The arguments are patterns for names. The pattern searched for may be a secret, so it stays out of every argv.
_ps_matching_files() {
  if command -v rg >/dev/null; then
    for _ps_name; do
      shift
      set -- "$@" -g "$_ps_name"
    done
    set -- "$@" -g '!.git' -g '!node_modules' -g "!*$_ps_newline*"
    printf '%s\n' "$_ps_rust" | rg --no-config --no-ignore --hidden -l "$@" -f - .
  else
    for _ps_name; do
      shift
      set -- "$@" -o -name "$_ps_name"
    done
    shift
    export _ps_posix
    _ps_walk -type f \( "$@" \) -exec sh -c 'printf "%s\n" "$_ps_posix" | grep -I -l -E -f - "$@"' sh {} + | _ps_text_files
  fi
}

# BusyBox's grep accepts -I and ignores it. A shell variable cannot hold NUL, so one comes back shorter.
_ps_text_files() {
  grep -V >/dev/null 2>&1 && exec cat
  while IFS= read -r _ps_name; do
    _ps_start=$(head -c 8192 "$_ps_name"; echo .)
    [ $(($(printf %s "$_ps_start" | wc -c) - 1)) != $(($(head -c 8192 "$_ps_name" | wc -c))) ] || printf '%s\n' "$_ps_name"
  done
}

# Arguments: the path, then patterns for names. Prints the resolved path, the files that match, then their lines.
# shellcheck disable=SC2046
_ps_grep() {
  _ps_enter "$1"
  shift
  if [ -d "$_ps_real" ]; then
    set -- $(_ps_fitting _ps_matching_files "$@" | _ps_first $((_ps_matches < _ps_files ? _ps_matches : _ps_files)) "$_ps_files")
  else
    [ -f "$_ps_real" ] || _ps_fail 'it is not a regular file'
    set -- "$_ps_real"
  fi
  printf '%s\000' "$*"
  [ $# -gt 0 ] || exit 0
  command -v cut >/dev/null && _ps_shorten='cut -b 1-2000' || _ps_shorten='cat'
  printf '%s\n' "$_ps_posix" | grep -a -H -n -m "$_ps_matches" -C "$_ps_context" -E -f - "$@" |
    eval "$_ps_shorten" | head -c "$_ps_bytes"
}
