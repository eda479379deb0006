# shellcheck shell=sh disable=SC2015,SC2154,SC2016,SC2086
# The find and grep tools. It follows bytes.sh and locate.sh. Lists here are lines, so a name that holds a newline is
# skipped. Each path in them starts with ./ and the client takes that off.

_ps_enter() {
  export LC_ALL=C
  unset GREP_OPTIONS
  _ps_resolve "$1"
  [ -e "$_ps_real" ] || exit 70
  [ -r "$_ps_real" ] || exit 71
  printf '%s\000' "$_ps_real"
  set -f
  _ps_newline='
'
  IFS=$_ps_newline
}

# In mksh and OpenBSD's sh, printf is a program, whose arguments are public and of limited size.
_ps_print() {
  [ -n "$1" ] || return 0
  case ${KSH_VERSION-} in
    '') printf '%s\n' "$1" ;;
    *) print -r -- "$1" ;;
  esac
}

_ps_walk() {
  find . \( -name .git -o -name node_modules -o -name "*$_ps_newline*" \) -prune -o "$@"
}

# Prints the links, and what _ps_walk does not enter.
_ps_list_borders() {
  find . -name "*$_ps_newline*" -prune -exec sh -c 'echo; echo newline' \; -o \
    \( -name .git -o -name node_modules \) -prune -print -o -type l -print 2>/dev/null
}

_ps_is_in_repository() {
  _ps_above=$PWD
  until [ -e "$_ps_above/.git" ]; do
    [ -n "$_ps_above" ] || return 1
    _ps_above=${_ps_above%/*}
  done
}

# Prints what git ignores below a directory. One that is itself ignored was asked for by name, and is searched whole.
# git's fsmonitor setting names a program.
_ps_list_ignored() (
  cd "$1" || exit
  [ "$1" != . ] || [ -e .git ] || ! git -c core.fsmonitor= check-ignore -q . || exit
  for _ps_name in $(git -c core.fsmonitor= -c core.quotePath=false ls-files -o -i --exclude-standard --directory); do
    case $_ps_name in node_modules/ | */node_modules/ | ./) ;; *) printf '%s\n' "$1/$_ps_name" ;; esac
  done
) 2>/dev/null

# Sets _ps_links, _ps_ignored and _ps_unentered, each a list.
_ps_survey() {
  _ps_links='' _ps_ignored='' _ps_unentered='' _ps_repositories=''
  ! _ps_is_in_repository || _ps_repositories=.
  for _ps_name in $(_ps_list_borders); do
    case $_ps_name in
      ./.git) ;;
      */.git) _ps_repositories=$_ps_repositories$_ps_newline${_ps_name%/.git} ;;
      newline | */node_modules) _ps_unentered=$_ps_unentered$_ps_name$_ps_newline ;;
      *)
        [ ! -d "$_ps_name" ] || _ps_unentered=$_ps_unentered$_ps_name@$_ps_newline
        [ ! -f "$_ps_name" ] || _ps_links=$_ps_links$_ps_name$_ps_newline
        ;;
    esac
  done
  [ -n "$_ps_repositories" ] && [ -z "$_ps_include_ignored" ] && command -v git >/dev/null || return 0
  # What does not fit in an argument is searched after all.
  _ps_ignored=$(for _ps_name in $_ps_repositories; do _ps_list_ignored "$_ps_name"; done | sed -n '/^.\{200\}/d; p' | head -n 500)
}

# Two slashes stand in no path, so they tie a fixed string to the start of its line.
_ps_except_ignored() {
  sed 's,^,//,; s,$,/,' | grep -a -v -F -e "$(_ps_print "$_ps_ignored" | sed 's,/*$,/,; s,^,//,')" | sed 's,^//,,; s,/$,,'
}

# Runs a command that lists paths, and passes on those that the call is about.
_ps_select() {
  _ps_pipeline='"$@"'
  [ -z "$_ps_glob" ] || _ps_pipeline=$_ps_pipeline' | grep -a -E -e "$_ps_glob"'
  [ -z "$_ps_excluded" ] || _ps_pipeline=$_ps_pipeline' | grep -a -v -E -e "$_ps_excluded"'
  [ -z "$_ps_ignored" ] || _ps_pipeline=$_ps_pipeline' | _ps_except_ignored'
  eval "$_ps_pipeline"
}

# The first $1 in order, or without sort the first $2 to come.
_ps_first() {
  if command -v sort >/dev/null; then
    sort | head -n "$1"
  else
    head -n "$2"
  fi
}

# Arguments: the path, and those of _ps_first. Prints the resolved path, what is ignored and what was not entered, then
# the paths.
_ps_find() {
  _ps_enter "$1"
  [ -d "$_ps_real" ] || _ps_fail 'it is not a directory'
  _ps_survey
  printf '%s\000' "$_ps_ignored" "$_ps_unentered"
  for _ps_name in $(_ps_select _ps_walk ! -name . -print | _ps_first "$2" "$3"); do
    [ -d "$_ps_name" ] && [ ! -L "$_ps_name" ] && _ps_name=$_ps_name/
    printf '%s\n' "$_ps_name"
  done
}

# The pattern may be a secret, so it stays out of every argv. toybox's and the BSDs' grep take `-f -` for a file of that name.
_ps_hide_pattern() {
  _ps_pattern_file=-
  [ -z "$_ps_grep_reads_stdin" ] || return 0
  for _ps_directory in "${TMPDIR:-/tmp}" /dev/shm "$HOME"; do
    _ps_pattern_file=$_ps_directory/promptssh-pattern.$_ps_id
    trap 'rm -f "$_ps_pattern_file"' EXIT
    trap exit HUP TERM
    (umask 077; set -C; _ps_print "$_ps_posix" >"$_ps_pattern_file") 2>/dev/null && return
    rm -f "$_ps_pattern_file"
  done
  _ps_fail 'no temporary directory has room for the pattern'
}

# rg is slower to start, and quicker after that.
_ps_list_matching() {
  if [ $# -gt 50 ] && command -v rg >/dev/null; then
    _ps_print "$_ps_rust" | rg --no-config -a -l -f - "$@"
  else
    _ps_print "$_ps_posix" | grep -a -l -E -f "$_ps_pattern_file" "$@"
  fi
}

# Prints those of $_ps_files that match, from batches that fit in an argv. Growing one word by word would be quadratic.
_ps_matching_files() {
  _ps_batch='' _ps_count=0
  for _ps_name in $_ps_files; do
    _ps_batch=$_ps_batch$_ps_name$_ps_newline
    [ $((_ps_count += 1)) -ge 400 ] || continue
    _ps_list_matching $_ps_batch
    _ps_batch='' _ps_count=0
  done
  [ -z "$_ps_batch" ] || _ps_list_matching $_ps_batch
}

_ps_files_and_links() {
  _ps_walk -type f -print
  printf %s "$_ps_links"
}

# Prints two lines for each link among the arguments: its name, and where it leads.
_ps_list_targets() {
  for _ps_name; do
    [ -L "$_ps_name" ] || continue
    _ps_target=$(_ps_resolve "$_ps_name" 2>/dev/null && printf %s "$_ps_real")
    printf '%s\n' "$_ps_name" "${_ps_target##*"$_ps_newline"}"
  done
}

# Prints the resolved path, what is ignored, what was not entered, the first files searched, where links lead, the files
# that match, and then their lines.
# shellcheck disable=SC2046
_ps_grep() {
  _ps_enter "$1"
  _ps_hide_pattern
  if [ -d "$_ps_real" ]; then
    _ps_survey
    _ps_files=$(_ps_select _ps_files_and_links)
    _ps_matched=$(_ps_matching_files)
    set -- $_ps_matched
    [ $# -le 1 ] || set -- $(_ps_print "$_ps_matched" | _ps_first "$_ps_files_shown" "$_ps_most_files")
    printf '%s\000' "$_ps_ignored" "$_ps_unentered"
    if [ ${#_ps_files} -lt 20000 ]; then _ps_print "$_ps_files"; else _ps_print "$_ps_files" | head -n "$_ps_most_files"; fi
    printf '\000'
    _ps_list_targets "$@"
    [ -z "$_ps_links" ] || _ps_list_targets $(_ps_print "$_ps_links" | head -n "$_ps_most_links")
  else
    [ -f "$_ps_real" ] || _ps_fail 'it is not a regular file'
    set -- "$_ps_real"
    printf '\000\000\000'
  fi
  printf '\000%s\000' "$*"
  [ $# -gt 0 ] || exit 0
  # A log that was cut under its writer has a long run of NUL, which would push the line's text past the cut.
  command -v cut >/dev/null && command -v tr >/dev/null && _ps_shorten='tr -s "\\000" | cut -b 1-2000 |' || _ps_shorten=
  set -- -a -E -f "$_ps_pattern_file" -H -n -m "$_ps_matches" -C "$_ps_context" "$@"
  eval '_ps_print "$_ps_posix" | grep "$@" |' "$_ps_shorten" '_ps_first_bytes "$_ps_bytes"'
}
