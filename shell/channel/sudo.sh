# shellcheck shell=sh disable=SC2016,SC2154
# `promptssh sudo`: takes the place of the calling process. The arguments are sudo's options.

_ps_sudo() {
  # Runs as the other account. Only root can enter the private directory.
  _ps_as_other='cd; [ -r "$1/start" ] && _PS_DIR=$1 _PS_USER=$2 _PS_BIN=$3 _PS_PANE=$4 _PS_START=1 exec /bin/sh "$1/start" "$SHELL" -l; echo "promptssh: prompts are commands only in your own shell and in a root shell; from yours, use --sudo-user $LOGNAME" >&2; exec "$SHELL" -l'
  set -- "$@" /bin/sh -c "$_ps_as_other" promptssh "$_ps_session" "$_PS_USER" "$_PS_BIN" "$_ps_pane"
  command -v sudo >/dev/null && exec sudo -H "$@"
  command -v doas >/dev/null && exec doas "$@"
  echo "promptssh: this server has neither sudo nor doas" >&2
  exit 127
}
