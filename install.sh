#!/bin/sh
# usage: sh install.sh [PREFIX]
# Installs a release's binary as PREFIX/bin/promptssh (default ~/.local), once its checksum is right.
# PROMPTSSH_RELEASE names a mirror: the address that holds the release's files.
set -eu

# The copy that is published with a release has that release's address here.
release=

fail() {
  printf 'promptssh: %s\n' "$1" >&2
  [ $# = 1 ] || printf 'promptssh: hint: %s\n' "$2" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

choose_archive() {
  case $(uname -s)-$(uname -m) in
    Linux-x86_64) platform=linux-x64 ;;
    Linux-aarch64 | Linux-arm64) platform=linux-arm64 ;;
    Darwin-x86_64) platform=macos-x64 ;;
    Darwin-arm64) platform=macos-arm64 ;;
    *) fail "there is no binary for $(uname -s) on $(uname -m)" "Linux and macOS on x64 and arm64 have one; on Windows, use WSL" ;;
  esac
  archive=promptssh-$platform.tar.gz
}

download() {
  if has curl; then
    curl -fsSL -o "$scratch/$1" "$release/$1"
  elif has wget; then
    wget -q -O "$scratch/$1" "$release/$1"
  else
    fail "downloading needs curl or wget"
  fi || fail "could not download $release/$1"
}

verify() {
  if has sha256sum; then
    found=$(sha256sum <"$scratch/$archive")
  elif has shasum; then
    found=$(shasum -a 256 <"$scratch/$archive")
  else
    fail "checking the download needs sha256sum or shasum"
  fi
  grep -qxF "${found%% *}  $archive" "$scratch/SHA256SUMS" ||
    fail "$archive does not have the checksum in SHA256SUMS, so nothing was installed" "try again"
}

# Each file is renamed into place, which leaves open sessions running.
place_files() {
  (cd "$scratch/files" && find share bin -type f) | while read -r file; do
    mkdir -p "$prefix/${file%/*}"
    mv -f "$scratch/files/$file" "$prefix/$file"
  done
}

# A function, so that a download of this script that was cut short does nothing.
main() {
  case $#:${1-} in 0: | 1:[!-]*) ;; *) fail "usage: sh install.sh [PREFIX]" ;; esac
  prefix=${1:-$HOME/.local}
  case $prefix in /*) ;; *) prefix=$PWD/${prefix#./} ;; esac
  prefix=${prefix%/}
  release=${PROMPTSSH_RELEASE:-$release}
  release=${release%/}
  [ "$release" ] || fail "this copy of install.sh belongs to no release" "in a checkout, run scripts/dev install"
  choose_archive

  umask 022
  # Beside its destination, since /tmp may be another file system, or noexec.
  scratch=$(mkdir -p "$prefix/bin" && mktemp -d "$prefix/bin/.promptssh.XXXXXX") ||
    fail "cannot write in $prefix/bin" "name a prefix of your own, or use sudo"
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 1' HUP INT TERM
  download SHA256SUMS
  download "$archive"
  verify
  mkdir "$scratch/files"
  (cd "$scratch/files" && tar -xzof "../$archive")
  version=$("$scratch/files/bin/promptssh" --version </dev/null | grep '^promptssh ') ||
    fail "the binary does not run here, so nothing was installed" "on Linux it needs glibc"
  place_files

  case :$PATH: in *:"$prefix/bin":*) advice= ;; *) advice="; add $prefix/bin to your PATH" ;; esac
  printf 'installed %s as %s%s\n' "$version" "$prefix/bin/promptssh" "$advice"
}

main "$@"
