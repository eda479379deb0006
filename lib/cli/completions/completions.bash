# shellcheck shell=bash
_promptssh() {
  # COMP_WORDS is split at @, : and =, which host names and flags hold.
  local line=${COMP_LINE:0:COMP_POINT} words last before candidate
  IFS=$' \t' read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  last=${words[${#words[@]} - 1]}
  before=${last%"$2"}
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("${candidate#"$before"}")
  done < <(command promptssh completions --for -- "${words[@]}" 2>/dev/null)
}
complete -o default -F _promptssh COMMANDS
