# shellcheck shell=sh disable=SC2015,SC2086,SC2097,SC2098,SC2154,SC1091
# The end of `start`: each shell is made to read one file of ours, which first undoes how that was done.

case $_ps_kind in
  bash | sh)
    _ps_need rc && export _PS_OLD="$ENV" ENV="$_ps_dir/rc" || exec "$_ps_shell" -l
    # In a pane our scripts, which end with the session, would pass for the server's own commands.
    case $PATH in *:"${_PS_BIN:-?}"*) PATH=${PATH%%:"$_PS_BIN"*}${PATH#*:"$_PS_BIN"} ;; esac
    [ $_ps_kind = sh ] && exec "$_ps_shell" -i
    # Apple's bash 3.2 ignores ENV under --posix.
    [ -d /System/Library ] && [ "$(command -v "$_ps_shell")" = /bin/bash ] && exec "$_ps_shell" --rcfile "$ENV"
    # Before 5.0 bash cannot set its own $0. Where sh is bash, its exec can. -bash takes the account's shell for $BASH.
    # shellcheck disable=SC3028,SC2128,SC3038
    [ "$_ps_shell" = "${BASH_VERSINFO+$SHELL}" ] && exec -a -bash "$_ps_shell" --posix
    exec "$_ps_shell" --posix -l
    ;;
  tcsh) export _PS_OLD="$HOME" HOME="$_ps_dir" ;;
  zsh) export _PS_OLD="$ZDOTDIR" ZDOTDIR="$_ps_dir" ;;
  fish) set -- -C "source \$_PS_DIR/rc.fish" "$@" ;;
esac
[ "$_PS_START" ] && PATH=$PATH${_PS_BIN:+:$_PS_BIN}
# Only the session's own start has plain.sh, which is for a shell that we do not know.
case $_ps_kind:$_ps_plain in tcsh:* | zsh:* | fish:* | *:) exec "$_ps_shell" "$@" ;; esac
unset _PS_START
SHELL=$_ps_shell
eval "$_ps_plain"
