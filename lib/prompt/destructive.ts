// What a suggested command would destroy. It words a warning and guards nothing, so it knows the usual ways and not all.
import { type Command, parse, type Redirect } from "unbash";
import { swallow } from "../base/debug.ts";

const FILES = "deletes files";
const DISK = "overwrites a disk or what is on it";
const HALT = "restarts or halts the machine";

/** A program, what its arguments must match when they are joined by spaces, and the harm. */
const RULES: readonly (readonly [program: RegExp, args: RegExp, harm: string])[] = [
  [/^(rm|rmdir|unlink|shred|srm)$/, /./, FILES],
  [/^find$/, / -delete /, FILES],
  [/^(rsync|rclone)$/, / (--del(ete\S*)?|--remove-source-files|sync|delete|purge) /, FILES],
  [/^(tar|zip)$/, / (--remove-files|--delete|--move) /, FILES],
  [
    /^(aws|gsutil|gcloud|az|s3cmd|mc)$/,
    / (rm|rb|del|delete|--delete|(delete|terminate)-\S+) /,
    "deletes cloud resources or data",
  ],
  [/^truncate$/, /./, "cuts a file short"],
  [/^cp$/, / \/dev\/null \S/, "empties a file"],
  [/^(sed|perl)$/, / (-[a-zA-Z]{0,3}i|--in-place) /, "rewrites a file in place, with no backup"],
  [/^dd$/, / of=\/dev\/(?!null |stdout )/, DISK],
  [/^dd$/, / of=(?!\/dev\/)/, "overwrites the file after of="],
  [/^(mkfs(\.\w+)?|mke2fs|mkswap|newfs\w*|blkdiscard|pvcreate)$/, /./, DISK],
  [/^wipefs$/, / (-\w*[ao]\w*|--all) /, DISK],
  [/^(parted|sgdisk|sfdisk|gpart)$/, / (rm|mklabel|-Z|-o|-d|--zap\S*|--delete|destroy|delete) /, DISK],
  [/^(cryptsetup|mdadm|diskutil|nvme)$/, / (luksFormat|luksErase|erase\w*|--zero-superblock|--create|format) /, DISK],
  [/^(lvremove|vgremove|pvremove|lvreduce)$/, /./, "removes or shrinks a volume"],
  [/^(zfs|zpool|btrfs)$/, / (destroy|rollback|delete) /, "destroys a dataset or its changes"],
  [/^(chmod|chown|chgrp)$/, / (-\w*R\w*|--recursive) /, "replaces the modes or owners of a whole tree"],
  [
    /^git$/,
    / (reset .*--hard|clean .*(-\w*f\w*|--force)|checkout (.* )?(--|\.)|restore(?! --staged)|stash (drop|clear)|branch -D) /,
    "discards changes that git cannot bring back",
  ],
  [/^git$/, / push .*(-f|--force\S*|--delete|--mirror) /, "rewrites a remote branch"],
  [
    /^(docker|podman|nerdctl|docker-compose|crictl)$/,
    /^ (\w+ )?(rm|rmi|prune) | down (.* )?(-v|--volumes) /,
    "deletes containers, images or volumes",
  ],
  [/^(kubectl|oc|helm)$/, / (delete|drain|uninstall) /, "deletes or evicts what runs in the cluster"],
  [/^(terraform|tofu|pulumi|virsh)$/, / (-?destroy|undefine) /, "destroys infrastructure"],
  [
    /^(apt|apt-get|dnf|yum|zypper|apk|pkg|snap|brew|opkg)$/,
    / (remove|purge|autoremove|autopurge|erase|del|delete|uninstall) /,
    "removes packages",
  ],
  [/^(dpkg|rpm|pacman)$/, /^ (-r|-P|-e|-R\w*|--purge|--remove|--erase) /, "removes packages"],
  [/^(userdel|deluser|groupdel|delgroup|dropuser)$/, /./, "removes an account"],
  [/^crontab$/, / -i?r /, "deletes the whole crontab"],
  [/^journalctl$/, / --vacuum-/, "deletes logs"],
  [/^(dropdb|pg_dropcluster|pg_resetwal)$/, /./, "deletes data in a database"],
  [
    /^(psql|mysql|mysqladmin|mariadb|sqlite3|mongosh|mongo|redis-cli|clickhouse-client)$/,
    /\b(drop(Database)?|truncate|delete from|deleteMany|flushall|flushdb|del)\b/i,
    "deletes data in a database",
  ],
  [/^(postsuper)$/, / -d /, "deletes queued mail"],
  [
    /^(ip6?tables|nft|ufw|pfctl)$/,
    / (-F|--flush|flush|reset|-P \w+ DROP) /,
    "drops firewall rules, which may lock you out",
  ],
  [/^(kill|pkill|killall)$/, /^(?! -[0lL] )./, "ends processes"],
  [/^fuser$/, / -\w*k/, "ends processes"],
  [/^(reboot|poweroff|halt|shutdown)$/, /^(?! -c )/, HALT],
  [/^(systemctl|init)$/, / (reboot|poweroff|halt|kexec|0|6) $/, HALT],
  [/^(systemctl|service|rc-service)$/, / (stop|kill|--now mask|(disable|mask) (.* )?--now) /, "stops a service"],
];

/** Programs that run another, with those of their options that take a value. */
const WRAPPERS: ReadonlyMap<string, RegExp> = new Map(Object.entries({
  sudo: /^(-\w*[ugCDhpRrTtU]|--user|--group)$/,
  doas: /^-[uC]$/,
  xargs: /^-[IinLPdEsa]$/,
  env: /^-[uC]$/,
  nice: /^-n$/,
  ionice: /^-[cn]$/,
  timeout: /^-[sk]$/,
  watch: /^-n$/,
  parallel: /^-j$/,
  ...Object.fromEntries(["nohup", "time", "command", "exec", "busybox", "setsid"].map((name) => [name, /^$/])),
}));

const CONTAINER_TOOL = /^(docker|podman|nerdctl|docker-compose|kubectl|oc|lxc|incus)$/;
const EXEC_VALUE = /^(-[euwcn]|--(env|user|workdir|container|namespace))$/;
const SSH_VALUE = /^-\w*[bcDEeFiJLlmOopRSWw]$/;

/** Such as "deletes files (rm)". Undefined if the command is not known to destroy anything. */
export function destroys(command: string): string | undefined {
  const harms = [...new Set(harmsOfScript(command))];
  return harms.length ? harms.join(", and ") : undefined;
}

function harmsOfScript(script: string): string[] {
  try {
    return [...harmsIn(parse(script))];
  } catch (error) {
    swallow(error);
    return [];
  }
}

function* harmsIn(node: unknown): Generator<string> {
  if (typeof node !== "object" || node === null) return;
  const { type } = node as { type?: string };
  if (type === "Command") {
    const { name, args } = node as Command;
    if (name) yield* harmsOf([name, ...args].map((word) => word.type === "Word" ? word.value : word.text));
  }
  if (type === "Redirect") {
    const { operator, target } = node as Redirect;
    if (/^(>|>\||&>)$/.test(operator) && target) yield* overwrites(target.value);
  }
  // These are worked out only when asked for, so they are not among a node's own values.
  const { parts, script, value } = node as { parts?: unknown; script?: unknown; value?: unknown };
  for (const child of new Set([...Object.values(node), parts, script, value])) yield* harmsIn(child);
}

function* overwrites(path: string): Generator<string> {
  if (/^\/dev\/(sd|hd|vd|xvd|nvme|mmcblk|md|dm-|mapper|r?disk)/.test(path)) yield DISK;
  else if (!/^(\/(dev|proc|sys)\/|[<>]\()/.test(path)) yield `overwrites ${path} if it exists`;
}

/** The command that follows a host or a container, and the options around that. */
function afterTarget(args: readonly string[], takesValue: RegExp): readonly string[] {
  const [, start] = args.keys().filter((at) => !args[at]!.startsWith("-") && !takesValue.test(args[at - 1] ?? ""));
  return start === undefined ? [] : args.slice(start);
}

function* harmsOf([path = "", ...args]: readonly string[]): Generator<string> {
  const program = path.replace(/.*\//, "");
  const takesValue = WRAPPERS.get(program);
  if (takesValue) {
    const start = args.findIndex((word, at) =>
      !/^(-|\w+=|\d[\d.]*\w?$)/.test(word) && !takesValue.test(args[at - 1] ?? "-")
    );
    // What xargs reads becomes an argument.
    if (start >= 0) yield* harmsOf([...args.slice(start), ...program === "xargs" ? ["{}"] : []]);
    return;
  }
  if (program === "ssh") return yield* harmsOfScript(afterTarget(args, SSH_VALUE).join(" "));
  if (CONTAINER_TOOL.test(program) && args.includes("exec")) {
    return yield* harmsOf(afterTarget(args.slice(args.indexOf("exec") + 1), EXEC_VALUE));
  }
  const inline = /^(\w{0,2}sh|su|runuser)$/.test(program) ? args.findIndex((word) => /^-\w*c$/.test(word)) : -1;
  if (inline >= 0) yield* harmsOfScript(args[inline + 1] ?? "");
  if (program === "eval") yield* harmsOfScript(args.join(" "));
  for (const [at, word] of program === "find" ? args.entries() : []) {
    if (/^-(exec|execdir|ok|okdir)$/.test(word)) yield* harmsOf(args.slice(at + 1));
  }
  if (program === "tee" && !args.some((word) => /^(-\w*a|--append)/.test(word))) {
    for (const file of args.filter((word) => !word.startsWith("-"))) yield* overwrites(file);
  }
  const line = args.length ? ` ${args.join(" ")} ` : "";
  if (/ (--help|--dry-run(=\w+)?) /.test(line) || /^(rsync|git)$/.test(program) && / -[a-z]*n[a-z]* /.test(line)) {
    return;
  }
  const rule = RULES.find(([name, pattern]) => name.test(program) && pattern.test(line));
  if (rule) yield `${rule[2]} (${program})`;
}
