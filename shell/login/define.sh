# shellcheck shell=sh disable=SC2016,SC3013,SC3028,SC3044,SC3045
# Makes the prompts commands in bash and the sh and ksh families. It runs among the user's aliases and options.

_ps_path() {
  # PATH may be read-only.
  case :$PATH: in *:"$_PS_BIN":*) ;; *) command export "PATH=$PATH${_PS_BIN:+:$_PS_BIN}" 2>/dev/null || : ;; esac
}

_ps_complete() {
  # shellcheck disable=SC2016
  eval 'COMPREPLY=($(promptssh +complete "${COMP_WORDS[@]:0:COMP_CWORD+1}"))'
}

_ps_define() {
  for _ps_name in $_PS_NAMES; do
    [ "$_ps_name" != promptssh ] && command -v "$_ps_name" >/dev/null && continue
    _ps_line='/bin/sh -c "eval \"\$_PS_CALL\"" '$_ps_name
    # shellcheck disable=SC2139
    case $1:$_ps_name in
      sh:[0-9]* | sh:*[.-]*) alias "$_ps_name=$_ps_line" ;;
      # With `return` the function's process waits for the call, and Ctrl-C ends a loop around it.
      *) eval "$_ps_name() { _PS_UP= $_ps_line \"\$@\"; return; }" ;;
    esac
    [ "$1" = bash ] && export -f "${_ps_name?}" && complete -o default -F _ps_complete "$_ps_name"
  done
  # Where /bin/sh is an old bash, it complains of each exported function that has a hyphen.
  if [ /bin/sh -ef "${BASH-}" ] && [ "$(/bin/sh -c : 2>&1)" ]; then
    for _ps_name in $_PS_NAMES; do
      [ "${_ps_name##*[.-]*}" ] || export -fn "${_ps_name?}" 2>/dev/null
    done
  fi
  unset _ps_name _ps_line
}
