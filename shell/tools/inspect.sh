# shellcheck shell=sh disable=SC2154
# Tells lib/tools/looking/inspect.ts what a command would read. It follows locate.sh. Each line that is printed is a path
# whose content would be read, or ! and an objection.

# Prints a path as it is named, and where it leads. Files come in runs from one directory, which is resolved only once.
_ps_print_both_names() {
  case $1 in /*) _ps_named=$1 ;; *) _ps_named=$PWD/$1 ;; esac
  printf '%s\n' "$_ps_named"
  # It would pass for two names here, and an old zgrep runs what follows the newline.
  case $_ps_named in *'
'*) echo '!a name holds a newline' ;; esac
  if [ -L "$1" ]; then
    (_ps_resolve "$1" && printf '%s\n' "$_ps_real") || printf '!%s leads nowhere that can be told\n' "$1"
  else
    [ "${_ps_named%/*}/" = "${_ps_parent-}" ] || {
      _ps_parent=${_ps_named%/*}/
      _ps_real_parent=$(cd -P "$_ps_parent" && printf %s "${PWD%/}")
    }
    printf '%s\n' "$_ps_real_parent/${_ps_named##*/}"
  fi
}

_ps_inspect_files() {
  for _ps_path; do
    if [ ! -r "$_ps_path" ] || [ -d "$_ps_path" ] || [ "$_ps_path" = /dev/null ]; then
      continue
    elif [ -f "$_ps_path" ]; then
      _ps_print_both_names "$_ps_path"
    else
      printf '!%s is a device or a pipe\n' "$_ps_path"
    fi
  done | sed 's,^/proc/kcore$,!& is all of memory,; s,^/proc/kmsg$,!& is emptied by reading,'
}

# Whether each absolute path is a regular file or nothing, with no link on the way. It starts no process.
_ps_are_plain() {
  for _ps_path; do
    case $_ps_path in /proc/k*) return 1 ;; esac
    [ -f "$_ps_path" ] || [ ! -e "$_ps_path" ] || return
    while [ -n "$_ps_path" ]; do
      [ ! -L "$_ps_path" ] || return
      _ps_path=${_ps_path%/*}
    done
  done
}

# Goes before bash.sh's command. Unless the paths are plain, it reports what they are in the command's place.
_ps_require_plain() {
  _ps_are_plain "$@" && return
  printf '%sinspection ' "$_ps_mark"
  _ps_inspect_files "$@"
  printf '\000'
  exit
}

# Whether links are followed differs from one grep to the next, so they all count.
_ps_list_tree() (
  _ps_resolve "$1"
  find -L "$_ps_real" -type f
  find -L "$_ps_real" \( -type b -o -type c -o -type p \) | sed 's/.*/!& is a device or a pipe/'
  find "$_ps_real" -type l | while IFS= read -r _ps_path; do
    if [ -d "$_ps_path" ]; then
      [ "$2" -lt 4 ] || { printf '!%s leads through too many links\n' "$_ps_path" && exit; }
      _ps_list_tree "$_ps_path" $(($2 + 1))
    elif [ -r "$_ps_path" ]; then
      _ps_print_both_names "$_ps_path"
    fi
  done
)

_ps_inspect_trees() {
  for _ps_tree_path; do
    if [ -d "$_ps_tree_path" ]; then
      _ps_list_tree "$_ps_tree_path" 0
    else
      _ps_inspect_files "$_ps_tree_path"
    fi
  done 2>/dev/null
}

_ps_list_unreadable() {
  for _ps_path; do
    [ ! -e "$_ps_path" ] || [ -r "$_ps_path" ] || printf '%s\n' "$_ps_path"
  done
}

# Arguments: the directory, a pattern for the harmless settings, and whether files of the work tree are read.
# After an objection git is not run again.
_ps_inspect_git() {
  _ps_objection=$(_ps_find_git_objection "$@" 2>/dev/null)
  [ -n "$_ps_objection" ] || return 0
  printf '!%s\n=done\n' "$_ps_objection"
  exit
}

_ps_find_git_objection() {
  command -v git >/dev/null || return
  cd "$1" || return
  if ! git rev-parse --git-dir >/dev/null; then
    # There `git diff` compares any two files.
    [ -z "$3" ] || echo 'it is not run in a repository'
    return
  fi
  _ps_settings=$(git config --list --name-only) || echo "git's settings cannot be listed"
  printf '%s\n' "$_ps_settings" | grep -v -i -E "^\$|$2" | sed "s/.*/git's setting & may run a program/; q" | grep . && return
  case $3:$_ps_settings in
    yes:*filter.lfs.*) git -c core.fsmonitor= ls-files ':(top,attr:filter=lfs)' 2>&1 | sed 's/.*/it would run git-lfs/; q' ;;
  esac
}

# The arguments make git print names in place of a patch.
_ps_list_patched() {
  command -v git >/dev/null || return 0
  git "$@" 2>/dev/null || printf '\n!git cannot tell which files it would show\n'
}

# Arguments: the directory and some revisions. A blob's hash does not tell which file it is.
_ps_refuse_blobs() (
  cd "$1" || exit
  shift
  for _ps_revision; do
    for _ps_end in "${_ps_revision%%..*}" "${_ps_revision##*..}"; do
      [ "$(git cat-file -t "$_ps_end^{}")" != blob ] || printf '!%s is the content of an unnamed file\n' "$_ps_end"
    done
  done 2>/dev/null
)

# Arguments: a program's name, and the user's PATH.
# shellcheck disable=SC2030,SC2031,SC3013
_ps_require_system_program() {
  _ps_users=$(PATH=$2 && command -v "$1")
  [ -z "$_ps_users" ] || [ "$_ps_users" -ef "$(command -v "$1")" ] || echo "!the user's $1 is not the system's"
}

# `docker info` starts every plugin, and `docker compose` is one.
_ps_refuse_own_plugins() {
  [ "$1" = docker ] || return 0
  set -- "$HOME"/.docker/cli-plugins/*
  if [ -e "$1" ] || grep -qs cliPluginsExtraDirs "$HOME/.docker/config.json"; then
    echo "!docker would run a plugin of the user's own"
  fi
}

# Compose reads .env and whatever its file names, which may be a URL. Without a file here, it looks further up.
_ps_inspect_compose() {
  _ps_refuse_own_plugins "$1"
  _ps_inspect_files .env
  set --
  for _ps_path in compose.y*ml docker-compose.y*ml compose.override.y*ml docker-compose.override.y*ml; do
    [ ! -f "$_ps_path" ] || set -- "$@" "$_ps_path"
  done
  case ${1-override} in *override*) echo '!there is no compose file in this directory' && return ;; esac
  _ps_inspect_files "$@"
  ! grep -qE 'include|extends|env_file|label_file' "$@" || echo '!the compose file names other files'
}

_ps_inspect_docker() {
  grep -qs currentContext "$HOME/.docker/config.json" || return 0
  case $(docker context inspect --format '{{.Endpoints.docker.Host}}') in
    unix:*) ;;
    *) echo "!docker's current context is another machine" ;;
  esac
}
