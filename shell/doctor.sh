# shellcheck shell=sh
# The command of `promptssh doctor`'s session. It stands in for a caller that waits for a channel, and keeps reporting, so
# that it ends when ssh does.

[ -z "${_PS_BIN-}" ] && _ps_scripts=none || _ps_scripts=scripts
cd "${_PS_DIR:-/}" || exit
while printf '\033_%sfacts %s %s\007' "${_ps_nonce-}" "$_ps_scripts" "$SHELL" >&2; do
  [ -S socket ] && echo connect 1<>life
  sleep 0.1 2>/dev/null || sleep 1
done
