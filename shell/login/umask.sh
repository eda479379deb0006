# shellcheck shell=sh
# Gives a login the umask of sshd's process for it, in place of one that a start-up file has set on the way here.

[ "$SSH_ORIGINAL_COMMAND" ] || while read -r _ps_field _ps_value; do
  [ "$_ps_field" = Umask: ] && umask "$_ps_value" && break
done </proc/$PPID/status
