# shellcheck shell=sh disable=SC2238,SC2154,SC3067,SC2164,SC2059
# The second half of the remote command: greets, and becomes main.sh if install.sh has made the directory, or else the
# user's shell. It must run where nothing can be forked, so it travels unescaped, on one line: no single quote, no
# exclamation mark, and no two backslashes in a row.
# Arguments: the nonce, the directory's name, and after a colon each, plain.sh and the user's escaped command.
# It follows launch_login.sh or launch_command.sh, which travel in the same way.

exec 7>&2 2>/dev/null
_ps_cwd=$PWD

for _ps_place in "$XDG_RUNTIME_DIR" "$TMPDIR" /tmp /dev/shm ~; do
  # The name has been in `ps`, so anyone may have made it first.
  cd -P "$_ps_place/$2" && [ "${PWD##*/}" = "$2" ] && [ -O . ] && {
    # install.sh makes `life` last, and may have been killed. In a file, the command shows in no process's arguments.
    [ -p life ] && echo $$ >pid && printf %s "${3#*:}" >plain && printf %s "$_ps_command" >command &&
      printf "\33_$1hello ${SSH_CLIENT+s}${SSH_ORIGINAL_COMMAND:+f} %s\a" "$PWD" >&7 &&
      exec /bin/sh main "$_ps_cwd" 6>&7 7>&-
    rm -rf "$PWD"
  }
done

exec 2>&7 7>&-
printf "\33_$1hello\a" >&2
eval "${3#*:}"
