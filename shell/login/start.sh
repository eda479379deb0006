# shellcheck shell=sh disable=SC2154,SC3067,SC1091,SC2164
# The top of `start`, which runs a program with the prompts: the one in $1, or else the session's own shell.

# A file that did not fit into the remote command comes with the channel. The client makes room for it the next time.
_ps_need() {
  [ -e "$_ps_dir/$1" ] || (cd "$_ps_dir" && echo "needs $1" 1<>life && . ./await && [ -e "$1" ])
}

[ "$1" ] && _ps_dir=$_PS_DIR
read -r _PS_NAMES <"$_ps_dir/names"
read -r _PS_CALL <"$_ps_dir/finder"
export _PS_NAMES _PS_CALL
if [ "$1" ]; then
  _ps_shell=$1 _ps_command=
  shift
else
  # A forced command has left our start-up there.
  [ "$SSH_ORIGINAL_COMMAND" ] && SSH_ORIGINAL_COMMAND=$_ps_command
  [ "$_ps_command" ] || unset SSH_ORIGINAL_COMMAND
  : "${SHELL:=$(sed -n "s/^$(id -un):.*://p" /etc/passwd)}"
  read -r _PS_BIN <&4
  exec 4<&-
  # Where the scripts came late, main.sh could not make them.
  [ -e bin ] || _PS_BIN=$(. ./scripts)
  export _PS_BIN _PS_START=1 _PS_DIR="$_ps_dir" _PS_USER="$LOGNAME"
  cd "$_ps_cwd"
  # A start-up file may have moved HOME on the way here.
  [ "$_ps_command" ] || cd 2>/dev/null
  # Our own shells do not count as levels. ksh93 crashes if this is unset.
  [ "$KSH_VERSION" ] || unset SHLVL
  unset OLDPWD
  [ "$_ps_shell" ] && _ps_shell=$(command -v "$_ps_shell")
  _ps_shell=${_ps_shell:-${SHELL:-sh}}
  set -- -l
fi

_ps_kind=${_ps_shell##*/}
case $_ps_kind in
  sh | dash | ash | ksh* | ?ksh | pdksh) _ps_kind="sh" ;;
  # bash has already warned of a missing locale, when it ran the remote command. define.sh sets it again.
  bash) [ "$LC_ALL" ] && export _PS_LOCALE="$LC_ALL" && unset LC_ALL ;;
  tcsh) _ps_need .tcshrc || _ps_kind= ;;
  # -C came in fish 2.7.
  fish) "$_ps_shell" -C "" -v >/dev/null 2>&1 && _ps_need rc.fish || _ps_kind= ;;
  zsh)
    _ps_need .zshenv || _ps_kind=
    # A zsh that reads no files would keep our ZDOTDIR.
    for _ps_word; do
      case $_ps_word in -c) break ;; -*f* | *[Rr][Cc][Ss]*) _ps_kind= ;; esac
    done
    ;;
  tmux) _ps_need tmux && . "$_ps_dir/tmux" ;;
esac
[ "$_ps_plain" ] && true >"$_ps_dir/unstarted"
