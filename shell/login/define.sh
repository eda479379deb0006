# shellcheck shell=sh disable=SC2016,SC3013,SC3028,SC3044,SC3045,SC2086,SC2163
# Makes the prompts commands in bash and the sh and ksh families. It runs among the user's aliases and options.

_ps_call='/bin/sh -c "eval \"\$_PS_CALL\""'
# Every bash that starts under a missing locale warns of it, and /bin/sh may be one.
[ "${_PS_LOCALE-}" ] && { export LC_ALL="$_PS_LOCALE"; } 2>/dev/null && _ps_call='env LC_ALL= _PS_LOCALE="${LC_ALL-}" '$_ps_call
unset _PS_LOCALE

_ps_extend_path() {
  # PATH may be read-only.
  case :$PATH: in *:"$_PS_BIN":*) ;; *) command export "PATH=$PATH${_PS_BIN:+:$_PS_BIN}" 2>/dev/null || : ;; esac
}

_ps_complete() {
  eval 'COMPREPLY=($(promptssh +complete "${COMP_WORDS[@]:0:COMP_CWORD+1}"))'
}

# $1 is `bash` or `sh`.
_ps_define() {
  _ps_defined=
  for _ps_name in $_PS_NAMES; do
    [ $_ps_name != promptssh ] && command -v $_ps_name && continue
    # shellcheck disable=SC2139
    case $1:$_ps_name in
      sh:[0-9]* | sh:*[.-]*) alias "$_ps_name=$_ps_call $_ps_name" ;;
      # With `return` the function's process waits for the call, and Ctrl-C ends a loop around it.
      *) eval "$_ps_name() { _PS_UP=\$? $_ps_call $_ps_name \"\$@\"; return; }" ;;
    esac
    _ps_defined="$_ps_defined $_ps_name"
  done >/dev/null
  [ $1 = sh ] || complete -o default -F _ps_complete $_ps_defined
}

# bash exports a function on several lines, which breaks scripts that read `env`. So this is only for what PATH cannot reach.
_ps_export() {
  export -f $_ps_defined
  # Where /bin/sh is an old bash, as on macOS, it complains of each that has a hyphen.
  [ "$(/bin/sh -c : 2>&1)" ] && for _ps_name in $_ps_defined; do
    [ "${_ps_name##*[.-]*}" ] || export -fn $_ps_name
  done
  :
} 2>/dev/null

# For bash, after the user's files: the programs whose shells reset PATH or outlive the session.
_ps_wrap() {
  [ "$_PS_BIN" ] || _ps_export
  for _ps_name in tmux screen byobu bash; do
    case $_ps_name in
      tmux) _ps_body="$_ps_call +" ;;
      bash) _ps_body='[[ -t 0 && -t 2 && ${*/--login/-l} = -l ]] && exec '$_ps_call' +bash -l; [[ ${1-} = -*l* ]] && _ps_export; exec ' ;;
      *) _ps_body="_ps_export; exec " ;;
    esac
    type -P $_ps_name && ! declare -F $_ps_name && eval "function $_ps_name { ($_ps_body$_ps_name \"\$@\"); }"
  done >/dev/null
  :
}
