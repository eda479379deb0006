# shellcheck shell=sh disable=SC2154,SC2016
# Read by `start` with tmux's arguments. A server that starts here is told to start its shells through the finder, since
# they are login shells, whose profile may reset PATH.

_ps_taken=0 _ps_options=
while getopts :2uvf:L:S:T: _ps_option; do
  [ "$_ps_option" = "?" ] && exec tmux "$@"
done
while [ $((_ps_taken += 1)) -lt $OPTIND ]; do
  _ps_options="$_ps_options \"\$_PS_OPTION$_ps_taken\""
  eval "_PS_OPTION$_ps_taken=\$1"
  shift
done
case ${SHELL##*/}:${1-new} in bash:new* | zsh:new* | fish:new*)
  eval "tmux $_ps_options ls" >/dev/null 2>&1 ||
    set -- start ";" set -g @promptssh "exec /bin/sh -c 'eval \"\$_PS_CALL\"' +${SHELL##*/} -l" ";" \
      set -gF default-command "#{?default-command,#{default-command},#{@promptssh}}" ";" set -gu @promptssh ";" "${@:-new}"
  ;;
esac
eval "exec tmux $_ps_options \"\$@\""
