# shellcheck shell=sh disable=SC2154,SC3067
# The part of `start` that chooses the shell. Without a shell's name in $1, it is the session's own.

if [ -z "$1" ]; then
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
  # Our own shells do not count as levels. ksh93 crashes if this is unset.
  [ "$KSH_VERSION" ] || unset SHLVL
  [ "$_ps_shell" ] && _ps_shell=$(command -v "$_ps_shell")
  _ps_shell=${_ps_shell:-$SHELL}
  set -- -l
else
  _ps_shell=$1
  shift
fi
_ps_name=${_ps_shell##*/}
# A zsh that reads no files would keep our ZDOTDIR.
for _ps_file; do
  case $_ps_file in -c) break ;; -*f* | *[Rr][Cc][Ss]*) _ps_name= ;; esac
done

# If this shell's file did not fit into the bootstrap, it comes with the channel.
case $_ps_late in *":$_ps_name:"*) sh -c "$_PS_CALL" wait+ || _ps_name= ;; esac
