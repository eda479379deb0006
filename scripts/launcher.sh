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
# These would stop Deno, or have it print, record or send what it does. main.ts gives them back before anything else starts.
export _PS_HIDDEN="HOME NODE_OPTIONS NODE_CHANNEL_FD OTEL_DENO DENO_DIR DENO_NO_UPDATE_CHECK DENO_V8_FLAGS DENO_LOG \
DENO_COVERAGE_DIR DENO_AUDIT_PERMISSIONS DENO_PERMISSION_BROKER_PATH DENO_AUTH_TOKENS DENO_UNSTABLE_CONTROL_SOCK"
for _ps_name in $_PS_HIDDEN; do
  eval "[ -z \"\${$_ps_name+set}\" ] || export _PS_OWN_$_ps_name=\"\$$_ps_name\""
  unset "$_ps_name"
done
# No setting keeps Deno from reading ~/.npmrc, and it stops at a broken one.
export HOME="$_ps_bundle"
# Deno's own cache halves the start-up time.
export DENO_DIR="$_ps_cache/runtime"
# Deno would ask its makers' server for a newer version of itself.
export DENO_NO_UPDATE_CHECK=1
# Left alone, V8 lets a busy session grow past 100 MB.
exec "$_ps_deno" run -A --quiet --no-config --no-lock --no-npm --no-remote --v8-flags=--optimize-for-size "$_ps_bundle/main.js" "$@"
