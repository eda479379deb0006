# shellcheck shell=sh disable=SC2016,SC2097,SC2098,SC2154
# The rest of `start` for a command. The shell has read its start-up file once, to run the bootstrap, and what that
# printed has been sent. Our files have it read again in silence, for the user's functions and aliases, and undo its `cd`.

[ "$_PS_START" ] && set -- -c "$_ps_command"
export _PS_COMMAND="$_ps_command"
case $_ps_name in
  bash) _PS_OLD=$BASH_ENV BASH_ENV=$_ps_dir/rc exec "$_ps_shell" --norc "$@" bash ;;
  sh | dash | ash | ksh* | ?ksh | pdksh)
    exec "$_ps_shell" -c ". \"\$_PS_DIR/rc\"; eval \"\$_ps_command\"" "$_ps_name"
    ;;
  tcsh) exec "$_ps_shell" -fc "set _ps_dir=\$cwd:q; source \$_PS_DIR:q/.tcshrc >&/dev/null; cd \$_ps_dir:q; eval \$_PS_COMMAND:q" ;;
  zsh) export _PS_OLD="$ZDOTDIR" ZDOTDIR="$_ps_dir" ;;
  fish)
    # Before 3.3 fish cannot skip its files, and what they print shows twice.
    [ "$_PS_START" ] && "$_ps_shell" -Nc "" 2>/dev/null && set -- -NC \
      'set -l p $PWD; for d in $__fish_data_dir $__fish_sysconf_dir $__fish_config_dir; source $d/config.fish; end &>/dev/null; cd $p' "$@"
    set -- -C "source \$_PS_DIR/rc.fish" "$@"
    ;;
esac
unset _PS_COMMAND
PATH=$PATH${_PS_BIN:+:$_PS_BIN} exec "$_ps_shell" "$@"
