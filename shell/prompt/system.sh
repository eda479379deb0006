# shellcheck shell=sh
# Names the operating system for the `machine` helper, one fact on each line. The smallest servers have no uname.

exec 2>/dev/null
sed -n 's/^PRETTY_NAME=//p' /etc/os-release || { sw_vers -productName && sw_vers -productVersion; }
uname -srm || cat /proc/sys/kernel/ostype /proc/sys/kernel/osrelease
echo "${SHELL:+shell $SHELL}"
