# shellcheck shell=sh
# Prints the directory of the nearest AGENTS.md at or above $1. The search ends at the root of a repository.
_ps_find_instructions() {
  cd -P "$1" || return
  until [ -f AGENTS.md ]; do
    [ ! -e .git ] && [ "$PWD" != / ] && cd -P .. || return
  done
  printf %s "$PWD"
}
