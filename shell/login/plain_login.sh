# shellcheck shell=sh
# Not every shell takes -l. sshd puts a dash before the name, which dash's own exec cannot do.
command -v bash >/dev/null && exec bash --norc -pc "exec -a \"-${SHELL##*/}\" \"\$0\"" "${SHELL:-sh}"
exec "${SHELL:-sh}" -l
