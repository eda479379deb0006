#!/bin/sh
# Runs the bundle that lies beside this file, with the Deno that lies beside it too.

self=$0
while [ -h "$self" ]; do
  target=$(command -p readlink "$self")
  case $target in /*) self=$target ;; *) self=${self%/*}/$target ;; esac
done
case $self in */*) here=${self%/*} ;; *) here=. ;; esac

# Deno's own cache halves the start-up time. main.ts gives the user's DENO_DIR back before anything else is started.
export PROMPTSSH_DENO_DIR="${DENO_DIR-}" DENO_DIR="${XDG_CACHE_HOME:-$HOME/.cache}/promptssh/runtime"
exec "$here/deno" run -A --quiet --no-config --no-lock --no-npm --no-remote "$here/bundle/main.js" "$@"
