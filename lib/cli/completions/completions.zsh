#compdef COMMANDS
_promptssh() {
  local -a candidates
  candidates=(${(f)"$(command promptssh completions --for -- "${(@Q)words[1,CURRENT]}" 2>/dev/null)"})
  if (($#candidates)); then compadd -a candidates; else _files; fi
}
# As a file in fpath this is the function's body. Otherwise it is being sourced.
if [[ ${funcstack[1]-} == _promptssh ]]; then _promptssh "$@"; else compdef _promptssh COMMANDS; fi
