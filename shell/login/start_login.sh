# shellcheck shell=sh disable=SC2097,SC2098,SC2154
# The rest of `start` for a login: each shell is made to read one file of ours, which first undoes how that was done.

case $_ps_name in
  bash)
    export _PS_OLD="$ENV" ENV="$_ps_dir/rc"
    # Apple's bash 3.2 ignores ENV under --posix.
    [ -d /System/Library ] && [ "$_ps_shell" = /bin/bash ] && exec "$_ps_shell" --rcfile "$ENV"
    exec "$_ps_shell" --login --posix
    ;;
  sh | dash | ash | ksh* | ?ksh | pdksh) _PS_OLD=$ENV ENV=$_ps_dir/rc exec "$_ps_shell" -i ;;
  tcsh) export _PS_OLD="$HOME" HOME="$_ps_dir" ;;
  zsh) export _PS_OLD="$ZDOTDIR" ZDOTDIR="$_ps_dir" ;;
  fish) set -- -C "source \$_PS_DIR/rc.fish" "$@" ;;
esac
PATH=$PATH${_PS_BIN:+:$_PS_BIN} exec "$_ps_shell" "$@"
