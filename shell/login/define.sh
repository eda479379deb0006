# shellcheck shell=sh disable=SC3044,SC3045
# Makes the prompts commands in bash and the sh and ksh families. It runs among the user's aliases and options.

_ps_path() {
  case :$PATH: in *:"$_PS_BIN":*) ;; *) PATH=$PATH${_PS_BIN:+:$_PS_BIN} ;; esac
}

_ps_complete() {
  # shellcheck disable=SC2016
  eval 'COMPREPLY=($(promptssh +complete "${COMP_WORDS[@]:0:COMP_CWORD+1}"))'
}

_ps_define() {
  for _ps_name in $_PS_NAMES; do
    [ "$_ps_name" != promptssh ] && command -v "$_ps_name" >/dev/null && continue
    _ps_line="/bin/sh -c \"eval \\\"\\\$_PS_CALL\\\"\" $_ps_name"
    if [ "$1" = bash ]; then
      # Only from within a list does a child's death by Ctrl-C end the loop that called the function.
      eval "function $_ps_name { :; _PS_UP=\${BASHPID-} $_ps_line \"\$@\"; }"
      export -f "${_ps_name?}"
      complete -o default -F _ps_complete "$_ps_name"
    else
      # shellcheck disable=SC2139
      alias "$_ps_name=$_ps_line"
    fi
  done
  # Where /bin/sh is an old bash, it complains of each exported function that has a hyphen.
  if [ "$1" = bash ] && [ "$(/bin/sh -c : 2>&1)" ]; then
    for _ps_name in $_PS_NAMES; do
      [ "${_ps_name##*[.-]*}" ] || export -fn "${_ps_name?}" 2>/dev/null
    done
  fi
  unset _ps_name _ps_line
}
