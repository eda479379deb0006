# shellcheck shell=sh disable=SC3067
# Read in the private directory, by a subshell. Scripts serve xargs, vim and other shells. PATH outlives the session, so
# it reaches them only through a directory in which nobody else can make that name again. Prints that path, or nothing
# on a noexec mount.

exec 2>/dev/null
PATH=$PATH:/usr/bin:/bin
umask 77
mkdir bin
read -r _PS_NAMES <names
for _ps_name in $_PS_NAMES; do
  printf "%s\n" "#!/bin/sh" "eval \"\${_PS_CALL?try --sudo}\"" >"bin/$_ps_name"
done
chmod 700 bin/*
_PS_CALL=: bin/promptssh || exit
_ps_path=$PWD/bin
[ -O .. ] && [ ! -k .. ] || { [ ! -k ~ ] && _ps_path=~/.${PWD##*/} && ln -s "$PWD/bin" "$_ps_path"; } && echo "$_ps_path"
