# shellcheck shell=sh disable=SC2154
# Runs the user's validator on a file that was just written, and puts the old content back unless it succeeds. Doing so
# here, and not from the client, holds also when the link is lost meanwhile. Needs write.sh.

# Arguments: those of _ps_replace, for the way back, then the validator and another random name.
# Status 80 means that it failed and was undone.
_ps_check() {
  _ps_begin "$@"
  _ps_require_whole
  _ps_said=$_ps_dir/promptssh-check.$6
  trap 'rm -f "$_ps_both" "$_ps_said"' EXIT
  (umask 077; set -C; true >"$_ps_said") || exit 76
  (
    trap - HUP INT TERM PIPE XFSZ EXIT
    _ps_validator=$5
    set --
    # Where nginx, sshd and visudo are, which Debian leaves out of a user's PATH.
    PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
    eval "$_ps_validator"
  ) </dev/null >"$_ps_said" 2>&1
  _ps_verdict=$?
  _ps_status=0
  if [ $_ps_verdict != 0 ]; then
    (trap - EXIT; _ps_exchange) >/dev/null && _ps_status=80 || _ps_status=$?
    [ "$_ps_status" != 75 ] || trap 'rm -f "$_ps_said"' EXIT
  fi
  echo $_ps_verdict
  tail -c 16384 "$_ps_said"
  exit "$_ps_status"
}
