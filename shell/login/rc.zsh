# .zshenv in a temporary ZDOTDIR. Once that is restored, zsh reads the user's other files by itself.

ZDOTDIR=$_PS_OLD
[[ $ZDOTDIR ]] || unset ZDOTDIR
unset _PS_OLD

_ps_define() {
  emulate -L zsh
  local name call='_PS_UP= /bin/sh -c '\''eval "$_PS_CALL"'\'
  path=(${path:#*promptssh.*})
  for name in ${=_PS_NAMES} +zsh +tmux; do
    # Programs that get a wrapper must exist, and prompts must not.
    case $name in
      +*) whence -p ${name#+} ;;
      promptssh) ;;
      *) ! whence $name ;;
    esac >/dev/null && (( ! $+functions[${name#+}] )) && functions[${name#+}]="$call $name \"\$@\""
    [[ $1 && $functions[$name] == *_PS_CALL* ]] && $1 $2 _ps_complete $name
  done
  path+=($_PS_BIN)
}

_ps_complete() {
  local -a line
  (( $+compstate )) && line=("${(@)words[1,CURRENT]}") || read -cA line
  reply=($(promptssh +complete "$line[@]"))
  (( $+compstate )) && { compadd -a reply || _files }
}

# Once more at the first prompt, when PATH is final and compinit may have run.
_ps_ready() {
  precmd_functions=(${precmd_functions:#_ps_ready})
  (( $+functions[compdef] )) && _ps_define compdef || _ps_define compctl -fK
}

_ps_define
precmd_functions+=(_ps_ready)
_ps_file=${ZDOTDIR-~}/.zshenv
if [[ -r $_ps_file ]]; then
  if [[ $_PS_START && ! -o login ]]; then . $_ps_file &>/dev/null; else . $_ps_file; fi
fi
unset _ps_file _PS_START
