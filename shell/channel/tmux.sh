# shellcheck shell=sh disable=SC2154,SC2016
# zsh and fish cannot export functions, so a tmux server that starts here is told to start its shells through the finder.

_ps_tmux() {
  umask "$_ps_umask"
  cd "$_PS_CWD" || cd || exit
  _ps_count=0 _ps_options=
  while getopts :2uvf:L:S:T: _ps_word; do
    [ "$_ps_word" = '?' ] && exec tmux "$@"
  done
  while [ $((_ps_count += 1)) -lt "$OPTIND" ]; do
    _ps_options="$_ps_options \"\$_PS_OPTION$_ps_count\""
    eval "_PS_OPTION$_ps_count=\$1"
    shift
  done
  case ${SHELL##*/}:${1-new} in zsh:new* | fish:new*)
    if ! eval "tmux $_ps_options list-sessions" >/dev/null 2>&1; then
      _ps_line="exec /bin/sh -c 'eval \"\$_PS_CALL\"' +${SHELL##*/} -l"
      [ $# != 0 ] || set -- new
      set -- start-server \; set -g @promptssh "$_ps_line" \; \
        set -gF default-command '#{?default-command,#{default-command},#{@promptssh}}' \; set -gu @promptssh \; "$@"
    fi
    ;;
  esac
  eval "exec tmux $_ps_options \"\$@\""
}
