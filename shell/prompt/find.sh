# shellcheck shell=sh
# Tells lib/prompt/command_line.ts which words of a command line are files.

# For each word: `/` for a directory, its own name for another file, or else what it matches as a pattern.
# An empty name ends each answer.
_ps_find_files() {
  IFS=
  for _ps_word; do
    if [ -d "$_ps_word" ]; then
      printf '/\000'
    elif [ -e "$_ps_word" ]; then
      printf '%s\000' "$_ps_word"
    else
      for _ps_match in $_ps_word; do
        [ ! -e "$_ps_match" ] || printf '%s\000' "$_ps_match"
      done
    fi
    printf '\000'
  done
}
