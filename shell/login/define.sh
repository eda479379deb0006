# shellcheck shell=sh disable=SC2016,SC3013,SC3028,SC3044,SC3045,SC2086,SC2163
# Makes the prompts commands in bash and the sh and ksh families. It runs among the user's aliases and options.

_ps_call='/bin/sh -c "eval \"\$_PS_CALL\""'
# Every bash that starts under a missing locale warns of it, and /bin/sh may be one.
[ "${_PS_LOCALE-}" ] && { export LC_ALL="$_PS_LOCALE"; } 2>/dev/null && _ps_call='\env LC_ALL= _PS_LOCALE="${LC_ALL-}" '$_ps_call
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
      *) eval "$_ps_name() { _PS_UP=\$? $_ps_call $_ps_name \"\$@\";return;}" ;;
    esac
    _ps_defined="$_ps_defined $_ps_name"
  done >/dev/null
  [ $1 = sh ] && return
  complete -o default -F _ps_complete $_ps_defined
  # Every session has this file, since a pane of an earlier one may ask for it. A full disk must not leave half of it.
  set -- "$_PS_DIR/script"
  { [ -s "$1" ] || declare -f $_ps_defined >|"$1" || true >|"$1" || :; } 2>/dev/null
}

# For bash scripts that PATH does not serve. The finder names the file only while a session lives, and `bash -x` shows
# nothing of that.
_ps_serve_scripts() {
  [ "${BASH_ENV-}" ] || export BASH_ENV='$({ /bin/sh -c "$_PS_CALL" +env script; } 2>/dev/null)'
}

# For a bash that is about to start, and may reset PATH or outlive the session. bash exports a function on several lines,
# which breaks scripts that read `env`. So the next bash ends the export at the first `[` of its start-up files, and
# adds our scripts to the PATH that /etc/profile sets. That `[` may run under `set -e`, or in a bash that is sh and refuses
# to unset it, and `set -a` may have exported our variables.
# $1 is empty if there are no wrappers yet, since functions of their names are then the user's.
_ps_export() {
  _ps_exporter=$$
  _ps_carried="$_PS_NAMES [ ${1-tmux screen bash} _ps_export _ps_extend_path _ps_serve_scripts"
  eval 'function [ { [[ ${_ps_exporter-} = $$ ]]||{ export -fn '"$_ps_carried"';_ps_extend_path
[[ ${BASH_SOURCE[1]-} = /etc/profile ]]||unset -f [;} 2>/dev/null||:;builtin [ "$@";}'
  export -f $_ps_carried
  # Where /bin/sh is an old bash, as on macOS, it complains of each name that sh does not allow.
  [ "$(/bin/sh -c : 2>&1)" ] && for _ps_name in [ $_PS_NAMES; do
    [ "${_ps_name##*[[.-]*}" ] || export -fn $_ps_name
  done
  :
} 2>/dev/null

# For bash, after the user's files: the programs whose shells PATH does not serve.
_ps_wrap() {
  [ "$_PS_BIN" ] || _ps_serve_scripts
  for _ps_name in tmux screen bash; do
    case $_ps_name in
      tmux) _ps_body="$_ps_call +" ;;
      # A program other than bash would not end the export.
      screen) _ps_body='[[ " $*" =~ ^( -[^ ]*([cehprstxRST] [^ ]+)?)*( | [^ ]*bash( -[^ ]*)*)?$ ]]&&_ps_export;_ps_serve_scripts;exec ' ;;
      *) _ps_body='[[ -t 0&&-t 2&&${*/--login/-l} = -l ]]&&exec '$_ps_call' +bash -l;[[ ${1-} =~ ^-(-login|[^-]*l) ||-t 0&&! -d $_PS_BIN&&${1--i} = -i ]]&&_ps_export;exec ' ;;
    esac
    type -P $_ps_name && ! declare -F $_ps_name && eval "function $_ps_name { ($_ps_body$_ps_name \"\$@\"); };export -fn $_ps_name"
  done >/dev/null
  :
} 2>/dev/null
