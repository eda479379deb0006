#!/bin/sh
# ssh runs this on the user's machine for each of its questions. lib/ssh/askpass.ts answers through the pipe.

_ps_file=${0%/*}/$$
mkfifo "$_ps_file.answer" || exit
exec 3<>"$_ps_file.answer"
printf '%s\n%s' "${SSH_ASKPASS_PROMPT-}" "$1" >"$_ps_file.new" && mv "$_ps_file.new" "$_ps_file.question" || exit
IFS= read -r _ps_answer <&3
case $_ps_answer in
  =*) printf '%s\n' "${_ps_answer#=}" ;;
  *) exit 1 ;;
esac
