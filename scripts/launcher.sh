#!/bin/sh
# Runs the bundle with its Deno. The usual path starts no other program.
# Variables are prefixed, since setting one that the user has exported would change it for ssh.

# `install` writes its directory here.
_ps_here=

_ps_locate() {
  _ps_here=${1%/*}
  [ -h "$1" ] || return 0
  # Where `npm install -g` puts it, which saves a readlink.
  _ps_here=${1%/bin/*}/lib/node_modules/promptssh
  # shellcheck disable=SC3013
  [ ! "$1" -ef "$_ps_here/promptssh" ] || return 0
  while [ -h "$1" ]; do
    _ps_here=$(command -p readlink "$1" 2>/dev/null || readlink "$1") || exit
    case $_ps_here in /*) set -- "$_ps_here" ;; *) set -- "${1%/*}/$_ps_here" ;; esac
  done
  # Deno would resolve a `..` without regard to links.
  _ps_here=$(cd -P "${1%/*}" && pwd) || exit
}

case $0 in /*) _ps_self=$0 ;; *) _ps_self=$PWD/${0#./} ;; esac
[ "$_ps_here" ] || _ps_locate "$_ps_self"

# Deno does not start in a directory that has been deleted.
[ -d "${PWD-}" ] || cd /

case ${XDG_CACHE_HOME-} in
  /*) _ps_cache=$XDG_CACHE_HOME/promptssh ;;
  *) _ps_cache=${HOME:-/dev/null}/.cache/promptssh ;;
esac
[ -d "$_ps_cache" ] || (umask 077 && command -p mkdir -p "$_ps_cache") 2>/dev/null

_ps_deno=$_ps_here/deno _ps_bundle=$_ps_here/bundle
# shellcheck source=/dev/null
[ ! -f "$_ps_here/npm.sh" ] || . "$_ps_here/npm.sh"

# For the scripts that `promptssh enable` writes.
export PROMPTSSH_LAUNCHER="$_ps_self"
# main.ts gives the user's values of the next three back before anything else is started.
# Deno's own cache halves the start-up time.
export PROMPTSSH_DENO_DIR="${DENO_DIR-}" DENO_DIR="$_ps_cache/runtime"
# Deno would ask its makers' server for a newer version of itself.
export PROMPTSSH_DENO_NO_UPDATE_CHECK="${DENO_NO_UPDATE_CHECK-}" DENO_NO_UPDATE_CHECK=1
# Deno would load what a --require there names, and fail if that is written for Node.
export PROMPTSSH_NODE_OPTIONS="${NODE_OPTIONS-}" NODE_OPTIONS=
# Left alone, V8 lets a busy session grow past 100 MB.
exec "$_ps_deno" run -A --quiet --no-config --no-lock --no-npm --no-remote --v8-flags=--optimize-for-size "$_ps_bundle/main.js" "$@"
