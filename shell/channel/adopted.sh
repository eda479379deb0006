# shellcheck shell=sh
# Follows define.sh in a shell that takes the prompts from the line that `promptssh status` prints.

if [ "${ZSH_VERSION-}" ]; then
  emulate sh -c '_ps_define sh'
elif [ "${BASH_VERSION-}" ]; then
  _ps_define bash
  _ps_wrap
else
  _ps_define sh
fi
