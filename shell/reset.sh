# shellcheck shell=sh
# Where sh is bash, as on RHEL, it takes the options and functions that the user's files have exported. These are the
# commands of ours that people wrap.

set +Ceuf; unset -f cat cd grep ls mkdir mv rm
