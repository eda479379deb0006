# shellcheck shell=sh
# Starts the worker, whose escaped text is the argument. On a command line it would fill ps and match many a pkill -f.

_ps_shell='sh'
# mksh and OpenBSD's sh hold on to pipes that a subshell has closed, and their printf is a program with a public argv.
case ${KSH_VERSION-} in
  *' KSH '*) _ps_shell=$(command -v dash || command -v bash || echo sh) ;;
esac
export _ps_boot="$1"
# shellcheck disable=SC2016
exec "$_ps_shell" -c 'eval "$(printf %b "$_ps_boot")"'
