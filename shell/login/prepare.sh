# shellcheck shell=sh disable=SC2154,SC3067
# The first part of `start`. Without a shell's name in $1, this is the session's own shell and $2 the user's command.

_ps_dir=$_PS_DIR
if [ -z "$1" ]; then
  echo $$ >&8
  exec 2>&7 7>&- 8>&- 9>&-
  _ps_command=$2

  # Names that did not fit into the bootstrap come with the channel.
  while [ "$_ps_more" ] && [ ! -e "$_ps_dir/call" ] && [ ! -e "$_ps_dir/failed" ]; do
    sleep 0.02 2>/dev/null || sleep 1
  done
  read -r _PS_NAMES <"$_ps_dir/names"

  # Scripts serve xargs, vim and other shells. PATH outlives the session, so it reaches them only through a
  # directory in which nobody else can make that name again.
  _ps_file=$_ps_dir/bin
  _PS_BIN=
  {
    mkdir "$_ps_file"
    for _ps_name in $_PS_NAMES; do
      printf "%s\n" "#!/bin/sh" "eval \"\${_PS_CALL?}\"" >"$_ps_file/$_ps_name"
    done
    chmod 700 "$_ps_file"/*
    if ! _PS_CALL=: "$_ps_file/promptssh"; then
      :
    elif [ -O "${_ps_dir%/*}" ] && [ ! -k "${_ps_dir%/*}" ]; then
      _PS_BIN=$_ps_file
    elif [ ! -k "$HOME" ] && ln -s "$_ps_file" "$HOME/.${_ps_dir##*/}"; then
      _PS_BIN=$HOME/.${_ps_dir##*/}
    fi
  } 2>/dev/null
  export _PS_NAMES _PS_BIN _PS_START=1
  unset SHLVL
  [ "$_ps_shell" ] && _ps_shell=$(command -v "$_ps_shell")
  _ps_shell=${_ps_shell:-$SHELL}
  set -- -l
else
  _ps_shell=$1
  shift
fi
_ps_name=${_ps_shell##*/}
