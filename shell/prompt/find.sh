# shellcheck shell=sh
# Tells lib/prompt/command_line.ts which words of a command line are files.

# For each word: its own name if that exists, or else what it matches as a pattern, and then an empty name.
_ps_find_files() {
  IFS=
  for _ps_word; do
    if [ -e "$_ps_word" ]; then
      printf '%s\000' "$_ps_word"
    else
      for _ps_match in $_ps_word; do
        [ ! -e "$_ps_match" ] || printf '%s\000' "$_ps_match"
      done
    fi
    printf '\000'
  done
}
