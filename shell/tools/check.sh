# shellcheck shell=sh disable=SC2154
# Runs the user's validator on a file that was just written, and puts the old content back unless it succeeds. Doing so
# here, and not from the client, holds also when the link is lost meanwhile. Needs write.sh.

# Arguments: those of _ps_replace, for the way back, then the validator. Status 80 means that it failed and was undone.
_ps_check() {
  _ps_begin "$@"
  (
    trap - HUP INT TERM PIPE XFSZ EXIT
    _ps_validator=$5
    set --
    # Where nginx, sshd and visudo are, which Debian leaves out of a user's PATH.
    PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
    eval "$_ps_validator"
  ) </dev/null >"$_ps_dir/said" 2>&1
  _ps_verdict=$?
  if [ $_ps_verdict != 0 ]; then
    (_ps_replace "$1.undo" "$2" "$3" "$4" <"$_ps_dir/both" >/dev/null) && _ps_status=80 || _ps_status=$?
  fi
  echo $_ps_verdict
  tail -c 16384 "$_ps_dir/said"
  [ $_ps_verdict != 0 ] || exit 0
  exit "$_ps_status"
}
