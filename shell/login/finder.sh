# shellcheck shell=sh disable=SC1091,SC3067,SC2154,SC2034,SC2164,SC2317,SC1007
# $_PS_CALL: what every prompt command runs. It lives in the environment, on one line, because it outlives the directory
# in tmux. $0 is a prompt, `promptssh`, or +PROGRAM for a program that should be started with the prompts.

_ps_name=${0##*/}
_PS_CWD=$PWD
# Our functions put the last exit status in _PS_UP. `prompt & kill $!` reaches only the subshell that runs such a
# function, so call.sh ends when that does.
_PS_PARENT=${_PS_UP+$PPID}
_PS_STATUS=$_PS_UP
[ "$_PS_LOCALE" ] && { export LC_ALL="$_PS_LOCALE"; } 2>/dev/null
unset _PS_UP _PS_LOCALE

# The server's own command wins, even one that came after the login.
IFS=:
case $_ps_name:$1 in promptssh:run | promptssh:list | promptssh:agent | promptssh:status | promptssh:sudo | promptssh:+*) ;; *) for _ps_place in $PATH; do
  _ps_file=$_ps_place/$_ps_name
  [ "${_ps_place##*promptssh.*}" ] && [ -f "$_ps_file" ] && [ -x "$_ps_file" ] && exec "$_ps_file" "$@"
done ;; esac
unset IFS

# Anyone can make this path once it is deleted. So enter first, then check, then use only relative names.
_ps_enter() {
  cd -P "$1" && [ "${PWD##*/}" = "${1##*/}" ] &&
    { [ -O . ] || [ "$(find . -prune -user "$_PS_USER")" ]; } &&
    read -r _ps_pid <pid && kill -0 "$_ps_pid" && _PS_OLDER=$_ps_dir _ps_dir=$1
} 2>/dev/null

# Enters the newest session that holds no file named $1, and leaves the one before it in _PS_OLDER.
_ps_enter_newest() {
  _ps_stem=${_PS_DIR%.*}
  for _ps_place in "/tmp/${_ps_stem##*/}".* "$_ps_stem".*; do
    [ -e "$_ps_place/$1" ] || [ "$_ps_place" = "$_ps_dir" ] || _ps_enter "$_ps_place"
  done
  _ps_newest=$_ps_dir _ps_dir=$_PS_OLDER
  _ps_enter "$_ps_newest" || ! _ps_dir=
}

_PS_call_again() {
  cd "$_PS_CWD" 2>/dev/null || cd /
  [ "$_PS_PARENT" ] && export _PS_UP="$_PS_STATUS"
  exec /bin/sh -c "eval \"\$_PS_CALL\"" "$0" "$@"
}

# In a pane the newest session wins, since one whose link is dead looks alive for hours.
_ps_dir= _PS_OLDER=
[ -z "$TMUX$STY$_PS_PANE" ] && _ps_enter "$_PS_DIR" || _ps_enter_newest silent || { _ps_enter_newest - && _PS_OLDER=; }

case $_ps_name in
  +env) exec echo "${_ps_dir:+$_ps_dir/${1-rc}}" ;;
  +*) cd "$_PS_CWD" || cd || exit
    [ "$_ps_dir" ] && _PS_DIR=$_ps_dir exec /bin/sh "$_ps_dir/start" "${_ps_name#+}" "$@"
    exec "${_ps_name#+}" "$@" ;;
esac

[ "$_ps_dir" ] && . ./await && . ./call
echo "promptssh: the session has ended" >&2
exit 1
