# shellcheck shell=sh disable=SC2154
# The launcher reads this in the npm package, where Deno comes from another package.

# npm puts a dependency below the package or beside it.
_ps_find_deno() {
  for _ps_deno in "$_ps_here"/node_modules/@deno/*/deno "$_ps_here"/../@deno/*/deno; do
    [ ! -x "$_ps_deno" ] || return 0
  done
  echo "promptssh: npm installed no Deno for this machine" >&2
  echo "promptssh: hint: install again without --omit=optional; Deno needs macOS, or Linux with glibc" >&2
  exit 1
}

# A cache cleaner may have taken some of the files.
_ps_is_whole() {
  set -- "$1"/*.js
  [ $# = "@FILES@" ]
}

# An upgrade deletes the package, but an open session goes on loading modules. So each build runs from a copy.
_ps_use_copy() {
  if ! _ps_is_whole "$1"; then
    command -p mkdir -p "${1%/*}" && command -p cp -R "$_ps_bundle" "$1.$$" || return 0
    # Several first runs may be here at once, and a rename never shows half a file.
    command -p mkdir -p "$1" && command -p mv -f "$1.$$"/*.js "$1"
    command -p rm -rf "$1.$$"
  fi
  ! _ps_is_whole "$1" || _ps_bundle=$1
}

_ps_find_deno
_ps_use_copy "$_ps_cache/bundles/@BUILD@" 2>/dev/null
