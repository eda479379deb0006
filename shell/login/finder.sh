# shellcheck shell=sh disable=SC1091,SC3067,SC2154
# $_PS_CALL: what every prompt command runs. It lives in the environment because it outlives the directory in tmux.
# $0 is a prompt, `promptssh`, or +PROGRAM for a program that should be started with the prompts.

set +Ceuf
_ps_name=${0##*/}
_PS_CWD=$PWD
# `prompt & kill $!` reaches only the subshell that runs our function, so call.sh ends when that does.
_PS_PARENT=${_PS_UP+$PPID}
unset _PS_UP

# The server's own command wins, even one that came after the login.
IFS=:
case $_ps_name$1 in promptsshrun | promptsshlist | promptsshagent | promptsshstatus | promptssh+*) ;; *)
  for _ps_dir in $PATH; do
    _ps_file=$_ps_dir/$_ps_name
    [ "${_ps_dir##*promptssh.*}" ] && [ -f "$_ps_file" ] && [ -x "$_ps_file" ] && exec "$_ps_file" "$@"
  done
  ;;
esac
unset IFS

# Anyone can make this path once it is deleted. So enter first, then check, then use only relative names.
_ps_enter() {
  cd -P "$1" && [ "${PWD##*/}" = "${1##*/}" ] &&
    { [ -O . ] || [ "$(find . -prune -user "$_PS_USER")" ]; } &&
    read -r _ps_pid <pid && kill -0 "$_ps_pid" && _ps_dir=$1
} 2>/dev/null

# In a pane the newest session wins, since one whose link is dead looks alive for hours.
_ps_dir=
if [ "$TMUX$STY" ] || ! _ps_enter "$_PS_DIR"; then
  _ps_file=${_PS_DIR%.*}
  for _ps_file in "/tmp/${_ps_file##*/}".* "$_ps_file".*; do
    _ps_enter "$_ps_file"
  done
  _ps_enter "$_ps_dir" || _ps_dir=
fi

case $_ps_name in
  +env)
    echo "${_ps_dir:+$_ps_dir/rc}"
    exit
    ;;
  +zsh | +fish) ;;
  *)
    while [ "$_ps_dir" ] && [ -p requests ] && [ ! -e failed ]; do
      [ -e call ] && . ./call
      sleep 0.02 2>/dev/null || sleep 1
    done
    ;;
esac

case $_ps_name in +*)
  cd "$_PS_CWD" || cd || exit
  [ "$_ps_dir" ] && _PS_DIR=$_ps_dir exec sh "$_ps_dir/start" "${_ps_name#+}" "$@"
  exec "${_ps_name#+}" "$@"
  ;;
esac

if [ -z "$_ps_dir" ] || [ ! -p requests ]; then
  echo "promptssh: the session has ended"
elif [ -s failed ]; then
  cat failed
else
  echo "promptssh: no channel: this server allows neither a second session nor a forwarded socket with socat or nc -U"
fi >&2
exit 1
