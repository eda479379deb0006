# shellcheck shell=sh disable=SC2016,SC2097,SC2098,SC2154
# The middle of `start` in a session for a command. The shell has read its start-up file once, to run the remote command,
# and what that printed has been sent. Our files have it read again in silence, and undo its `cd`.

if [ "$_ps_command" ]; then
  # By this a call knows the session's own stdin, where /proc cannot tell it.
  [ -d /proc/$$ ] || { _PS_STDIN=$(stat -c %i - || stat -f %i.%Fc) && export _PS_STDIN; } 2>/dev/null
  export _PS_COMMAND="$_ps_command"
  set -- -c "$_ps_command"
  case $_ps_kind in bash | sh) _ps_need run || eval "$_ps_plain" ;; esac
  case $_ps_kind in
    bash) _PS_OLD=$BASH_ENV BASH_ENV=$_ps_dir/run exec "$_ps_shell" --norc "$@" bash ;;
    sh) exec "$_ps_shell" -c ". \"\$_PS_DIR/run\"; eval \"\$_ps_command\"" "${_ps_shell##*/}" ;;
    tcsh)
      exec "$_ps_shell" -fc \
        "set _ps_dir=\$cwd:q _ps_command=\$_PS_COMMAND:q; unsetenv _PS_COMMAND; source \$_PS_DIR:q/.tcshrc >&/dev/null; cd \$_ps_dir:q; eval \$_ps_command:q"
      ;;
    # Before 3.3 fish cannot skip its files, and what they print shows twice.
    fish) "$_ps_shell" -Nc "" 2>/dev/null && set -- -NC \
      'set -l p $PWD; for d in $__fish_data_dir $__fish_sysconf_dir $__fish_config_dir; source $d/config.fish; end &>/dev/null; cd $p' "$@" ;;
  esac
  unset _PS_COMMAND
fi
