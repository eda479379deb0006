# shellcheck shell=sh disable=SC2097,SC2098,SC2154
# The rest of `start` for a command. The shell has read its start-up file once, to run the bootstrap, and what that
# printed has been sent. Our files have it read again in silence, for the user's functions and aliases.

[ "$_PS_START" ] && set -- -c "$_ps_command"
export _PS_COMMAND="$_ps_command"
case $_ps_name in
  bash) _PS_OLD=$BASH_ENV BASH_ENV=$_ps_dir/rc exec "$_ps_shell" --norc "$@" bash ;;
  sh | dash | ash | ksh* | ?ksh | pdksh)
    exec "$_ps_shell" -c ". \"\$_PS_DIR/rc\"; eval \"\$_ps_command\"" "$_ps_name"
    ;;
  tcsh) exec "$_ps_shell" -fc "source \$_PS_DIR:q/.tcshrc >&/dev/null; eval \$_PS_COMMAND:q" ;;
  zsh) export _PS_OLD="$ZDOTDIR" ZDOTDIR="$_ps_dir" ;;
  fish)
    [ "$_PS_START" ] && exec "$_ps_shell" -c "source \$_PS_DIR/rc.fish; eval \$_PS_COMMAND >&8 2>&9" \
      8>&1 9>&2 >/dev/null 2>&1
    set -- -C "source \$_PS_DIR/rc.fish" "$@"
    ;;
  *) PATH=$PATH${_PS_BIN:+:$_PS_BIN} ;;
esac
unset _PS_COMMAND
exec "$_ps_shell" "$@"
