// Other systems, made from the programs that scripts/systems unpacks. Each is a set of options for `startServer`.
import { exists, Unavailable, which } from "./process.ts";

const TOP = "/var/cache/promptssh-systems";

/** A file that scripts/systems unpacks. */
export function unpacked(path) {
  if (!exists(`${TOP}/${path.split("/")[0]}/fetched`)) throw new Unavailable("scripts/systems has not been run");
  return `${TOP}/${path}`;
}

/** A `setup` for an sshd that takes no `LC_*`, as on RHEL and the BSDs. */
export const NO_LC = `sed -i /^AcceptEnv/d "$HOME/../sshd_config"`;

/** A `setup` after which no writable directory can hold a program. */
export const NOEXEC = `
  for place in /tmp /dev/shm "$HOME"; do mount --bind "$place" "$place"; mount -o remount,bind,noexec "$place"; done`;

/** A `setup` for a /bin/sh that is another shell: bash on RHEL and SUSE. */
export function asSh(shell) {
  return `cp ${which(shell)} /run/sh; mount --bind /run/sh /bin/sh`;
}

/** conda-forge's OpenSSH and one of its shells. `age` is `oldest` or `newest`. */
export function condaServer(age, shell = "bash") {
  // That sshd wants /var/empty.
  const setup = `mkdir /run/var; mount --rbind /var /run/var; mount -t tmpfs -o mode=755 none /var
    mkdir /var/empty /var/tmp /var/cache /var/log; mount --rbind /run/var/tmp /var/tmp; mount --rbind /run/var/cache /var/cache`;
  return {
    program: unpacked(`${age}/bin/sshd`),
    shell: unpacked(`${age === "oldest" && shell === "fish" ? "oldest-fish" : age}/bin/${shell}`),
    commands: { sh: unpacked(`${age}/bin/bash`) },
    setup,
  };
}

/**
 * Puts what `fill` leaves in the current directory in the place of /usr/bin, for every PATH and for sudo too. This
 * machine's own programs stay in /run/host, where `keep NAME…` links them from, and /etc becomes a copy.
 */
export function replacePrograms(fill) {
  return `mkdir /run/host /run/bin; mount --bind /usr/bin /run/host; cp -a /etc /run/etc; mount --bind /run/etc /etc
    keep() { for name; do ln -sf "/run/host/$(basename "$(readlink -f "/usr/bin/$name")")" "$name"; done; }
    keep_sudo() { rm -f sudo; cp -p /usr/bin/sudo .; }
    (cd /run/bin
    ${fill}
    )
    mount -t tmpfs -o mode=755 none /usr/local
    [ -L /bin ] || mount --bind /run/bin /bin
    mount --bind /run/bin /usr/bin`;
}

/** Debian 13's uutils and sudo-rs, which Ubuntu has from 25.10. */
export function uutilsServer() {
  const programs = unpacked("trixie/usr/lib/cargo/bin");
  return {
    setup: replacePrograms(`keep sh bash sed grep find xargs awk gzip ps setsid getent
      ln -sf ${programs}/coreutils/* .; install -m 4755 ${programs}/sudo sudo
      sed -i /^Defaults/d /etc/sudoers`),
  };
}

/** As on Android. Debian's toybox has no dd, tr or stty. */
export function toyboxServer() {
  const toybox = unpacked("bookworm/bin/toybox");
  return {
    shell: which("mksh"),
    setup: replacePrograms(`for name in $(${toybox}); do ln -s ${toybox} "$name"; done
      keep mksh; ln -sf mksh sh; keep_sudo`),
  };
}

/** As on Alpine. doas lets admin be root freely, and `other` with a password. */
export function busyboxServer() {
  return {
    shell: "/bin/ash",
    setup: replacePrograms(
      `cp ${which("busybox")} .; for name in $(./busybox --list); do [ -e "$name" ] || ln -s busybox "$name"; done
      install -m 4755 ${unpacked("bookworm/usr/bin/doas")} doas
      printf 'permit admin as other\\npermit nopass admin as root\\n' >/etc/doas.conf`,
    ),
  };
}

/** What the BSDs lack: /proc, `head -c`, `grep -f -`, setsid, and GNU's stat, timeout and tac. Their ps needs no /proc. */
export function bsdServer() {
  const refusing = (name, pattern) =>
    `printf '%s\\n' '#!/bin/sh' 'case " $* " in ${pattern}) echo "${name}: illegal option" >&2; exit 2 ;; esac' \\
      'exec /run/host/${name} "$@"' >${name}; chmod 755 ${name}`;
  const programs =
    "sh awk basename cat chgrp chmod chown cksum cmp cp cut date dd df dirname echo env expr false find " +
    "gzip id kill ln ls mkdir mkfifo mktemp mv nohup od printf pwd readlink rm rmdir sed sleep sort stty tail tee test " +
    "touch tr true tty uname uniq wc xargs mksh";
  return {
    shell: which("mksh"),
    setup: `${
      replacePrograms(`keep ${programs}; keep_sudo
      ${refusing("head", '*" -c"* | *" --"[a-z]*')}
      ${refusing("grep", '*"f - "* | *" -f- "* | *" --"[a-z]*')}
      mkdir /run/ps; for file in /usr/bin/ps $(ldd /usr/bin/ps | grep -o '/[^ ]*libproc[^ ]*'); do
        LC_ALL=C sed s,/proc,/boot,g "$file" >"/run/ps/\${file##*/}"
      done; chmod 755 /run/ps/ps
      printf '#!/bin/sh\\nLD_LIBRARY_PATH=/run/ps exec /run/ps/ps "$@"\\n' >ps; chmod 755 ps`)
    }
      /run/host/mount -t proc none /boot; /run/host/mount -t tmpfs -o ro none /proc`,
  };
}
