# shellcheck shell=sh disable=SC2016
# Describes the host for the tools. It follows stop.sh and bash.sh.

# Arguments: the most seconds, and a command. Prints what that prints after a line that says _ps_begin.
# A profile may print, or never end, or leave an agent running that holds the pipe open.
_ps_ask_profile() {
  {
    sleep "$1" >/dev/null &
    _ps_timer=$!
    shift
    (
      ("$@")
      trap '' PIPE
      printf '\n%s\n\n' _ps_end
      kill "$_ps_timer"
    ) &
    wait "$_ps_timer" && _ps_stop $! && printf '\n%s\n\n' _ps_end
  } 2>/dev/null | LC_ALL=C sed -n '/^_ps_end$/q; /^_ps_begin$/,/^_ps_end$/p' | LC_ALL=C sed 1d
}

# In a session of its own, or an interactive shell would take over the terminal. $1 is for bash alone.
_ps_interactive_login() {
  case $SHELL in
    *bash) _ps_in_session "$SHELL" -l -i -c "echo; echo _ps_begin; $1; $_ps_hand_over" ;;
    *) _ps_in_session "${SHELL:-sh}" -l -i -c "echo ''; echo _ps_begin; $_ps_hand_over" ;;
  esac </dev/null
}

# tcsh takes -l only as its sole argument, so the command goes to the shell's stdin.
_ps_plain_login() {
  echo "echo ''; echo _ps_begin; $_ps_hand_over" | "${SHELL:-sh}" -l
}

# Whichever the login shell is, its exports are listed by the shell that will run the commands.
_ps_prepare_login() {
  _ps_shell=$(command -v bash || command -v sh)
  _ps_hand_over='exec "$PROMPTSSH_SHELL" -c "$PROMPTSSH_LIST"'
  export PROMPTSSH_SHELL="$_ps_shell" PROMPTSSH_LIST='export -p; echo $(umask) $(ulimit -S -n) complete' TERM=dumb
}

_ps_login_exports() {
  _ps_exports=$(_ps_ask_profile 10 _ps_interactive_login 'declare -F')
  case $_ps_exports in
    *complete) printf '%s\000' interactive "$_ps_exports" ;;
    *) printf '%s\000' plain "$(_ps_ask_profile 5 _ps_plain_login)" ;;
  esac
}

_ps_login_functions() {
  _ps_prepare_login
  _ps_ask_profile 10 _ps_interactive_login 'declare -f; exec true'
}

_ps_os() {
  # shellcheck disable=SC1091
  [ ! -r /etc/os-release ] || . /etc/os-release
  printf %s "${PRETTY_NAME:-$(uname -sr 2>/dev/null || cat /proc/sys/kernel/ostype)}"
}

# The argument says whether the login's environment is still to be found.
_ps_describe() {
  _ps_prepare_login
  printf '%s\000' "$(_ps_os)" "$(id -un)" "$HOME" "$_ps_shell" "$PWD"
  printf '%s\000' "$(cd / && echo '^root' | grep -c -f - /etc/passwd 2>/dev/null)" "$("$_ps_shell" -c 'export -p' </dev/null)"
  [ "$1" = no ] || _ps_login_exports
}
