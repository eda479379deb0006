# .zshenv in a temporary ZDOTDIR. Once that is restored, zsh reads the user's other files by itself.

ZDOTDIR=$_PS_OLD
# The zsh that ran the bootstrap has exported it, if ~/.zshenv is where it is set.
[[ -z $ZDOTDIR || $_PS_START && -r ~/.zshenv && "$(<~/.zshenv)" == *ZDOTDIR* ]] && unset ZDOTDIR
unset _PS_OLD
# The system's file has run with our ZDOTDIR, and may have used it, or left out its own default.
for _ps_file in /etc/{,zsh/}zshenv; do
  [[ -r $_ps_file && "$(<$_ps_file)" == *ZDOTDIR* ]] || continue
  _ps_path=$PATH
  . $_ps_file &>/dev/null
  [[ $PATH == "$_ps_path" ]] || PATH=$_ps_path
done
# sshd puts a dash before the name.
[[ $_PS_START && -o login ]] && 0=-${0:t} ZSH_ARGZERO=-${ZSH_ARGZERO:t}

_ps_define() {
  emulate -L zsh
  local name call='_PS_UP=$? /bin/sh -c '\''eval "$_PS_CALL"'\'
  # PATH may be read-only, and our own scripts must not count as the server's commands.
  [[ ${(t)PATH} == *read* ]] || path=(${path:#*promptssh.*})
  for name in ${=_ps_wanted} +tmux; do
    # Programs that get a wrapper must exist, and prompts must not.
    case $name in
      +*) whence -p ${name#+} ;;
      promptssh) ;;
      *) ! whence $name ;;
    esac >/dev/null && (( ! $+functions[${name#+}] )) && functions[${name#+}]="$call $name \"\$@\""
    [[ $1 && $functions[$name] == *_PS_CALL* ]] || continue
    $1 $2 _ps_complete $name
    # In a question `?` and `*` are text. The built-in prompts expand their own file arguments. Any other gets, as in
    # bash, a pattern that matches nothing as it is: its alias turns `nomatch` off, and its function on again.
    if [[ :$_ps_built_in: == *:$name:* ]]; then
      alias $name="noglob $name"
    elif [[ $_ps_nomatch == on && $name != +* && $name != promptssh ]]; then
      alias $name=$name' ${${options[nomatch]::=off}:+}'
      functions[$name]="_ps_status=\$? options[nomatch]=on; ${call/\?/_ps_status} $name \"\$@\""
    fi
  done
  [[ ${(t)PATH} == *read* ]] || path+=($_PS_BIN)
}

_ps_complete() {
  emulate -L zsh
  local -a line
  (( $+compstate )) && line=("${(@)words[1,CURRENT]}") || read -cA line
  reply=($(promptssh +complete "${(@)line:#\$\{\$*}"))
  (( $+compstate )) && { compadd -a reply || _files }
}

# At the first prompt PATH is final, and the user's own functions and compinit have had their turn.
_ps_ready() {
  _ps_nomatch=${options[nomatch]}
  emulate -L zsh
  precmd_functions=(${precmd_functions:#_ps_ready})
  [[ $1 ]] || sched -1 2>/dev/null
  _ps_wanted=$_PS_NAMES
  # Scripts in PATH serve a subshell, where there are any.
  [[ $_PS_BIN ]] || _ps_wanted+=" +zsh"
  (( $+functions[compdef] )) && _ps_define compdef || _ps_define compctl -fK
}

_ps_wanted= _ps_nomatch=
_ps_define
precmd_functions+=(_ps_ready)
# .zshrc may replace that array. This runs just after it, unless it has been called off.
sched +0 _ps_ready late 2>/dev/null
_ps_file=${ZDOTDIR-~}/.zshenv _ps_dir=$PWD
if [[ ! -r $_ps_file ]]; then
  :
elif [[ $_PS_START && ! -o login ]]; then
  . $_ps_file &>/dev/null
  [[ $PWD == "$_ps_dir" ]] || builtin cd -q "$_ps_dir"
else
  . $_ps_file
fi
[[ -o interactive && -z ${ZSH_EXECUTION_STRING-} ]] || _ps_ready 2>/dev/null
unset _ps_file _PS_START
