# shellcheck shell=sh
# Follows define.sh in a shell that takes the prompts from the line that `promptssh status` prints.

if [ "${ZSH_VERSION-}" ]; then
  emulate sh -c _ps_define
else
  _ps_define "${BASH_VERSION:+bash}"
fi
