# shellcheck shell=sh disable=SC2154
# Read by a subshell of install.sh, where there is no /proc, as on the BSDs. Prints the first environment of our parent.
# ps shows it beside the arguments, with blanks between the variables and odd characters changed. So it tells which
# variables there were, but only the values that are one plain word. Any other value stays as it is now.

set -f
# The scripts in the arguments and in LC_PROMPTSSH would pass for variables.
for _ps_word in $(ps eww -o command= -p $PPID | sed "/[^ ]* -c .bin.sh .*r':[^']*'/!d;s///;s,LC_PROMPTSSH=.*\\\\0012,,"); do
  _ps_name=${_ps_word%%=*}
  # A word that starts no variable belongs to the last one. That is printed again as it is now, and the later pair wins.
  case $_ps_pair in *" $_ps_word"*) _ps_name= ;; esac
  case $_ps_name in "$_ps_word" | "" | [0-9]* | *[!A-Za-z0-9_]*) _ps_word=$_ps_pair ;; *) eval "_ps_pair=$_ps_name=\$$_ps_name" ;; esac
  case "$_ps_word " in "$_ps_pair" | *[\\?^]*) _ps_word=$_ps_pair ;; esac
  printf "%s\37" "$_ps_word"
done
