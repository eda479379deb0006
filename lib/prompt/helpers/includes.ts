// Which other files a configuration file brings in.
import { basename, dirname, isAbsolute, join } from "node:path/posix";

/** One directive, or one place where the program looks for drop-ins. */
export interface Include {
  /** Shell patterns, the likeliest first. The first that matches anything is meant. A directory stands for its files. */
  readonly patterns: readonly string[];
  /** As the file has it. Absent for what need not exist. */
  readonly written?: string;
}

export interface ConfigText {
  /** As it was named, and with its links followed. */
  readonly name: string;
  readonly path: string;
  readonly text: string;
}

interface Directive {
  /** Its first group holds the paths. */
  readonly line: RegExp;
  /** Only in a file with such a name, or one that such a file includes. */
  readonly within?: RegExp;
  /** Which files of a directory are read. */
  readonly members?: string;
  readonly optional?: boolean;
  readonly isOnePath?: boolean;
}

const DIRECTIVES: readonly Directive[] = [
  // PostgreSQL and Mosquitto; MySQL; dnsmasq; chrony.
  { line: /^include_dir[\s=]+(.+)/i, members: "*.conf" },
  { line: /^!includedir\s+(.+)/, members: "*.cnf" },
  { line: /^conf-dir=([^,]+)/ },
  { line: /^conf-file=(.+)/ },
  { line: /^confdir\s+(.+)/, members: "*.conf" },
  { line: /^sourcedir\s+(.+)/, members: "*.sources" },
  // rsyslog.
  { line: /^\$IncludeConfig\s+(.+)/i },
  { line: /^include\(\s*file=("[^"]+")/ },
  // Samba takes the rest of the line, with its spaces.
  { line: /^(?:include|config file)\s*=\s*(\/.*)/i, within: /smb\.conf/, isOnePath: true },
  // Apache; PostgreSQL; Dovecot; Exim.
  { line: /^(?:IncludeOptional|include_if_exists|!include_try|\.include_if_exists)[\s=]+(.+)/i, optional: true },
  // nginx, Apache, sshd, sudoers, PAM, BIND, Unbound, Redis, Samba, PHP-FPM, logrotate, nftables, Kerberos and more.
  { line: /^[!@.]?include(?:dir|-toplevel)?(?:\s*[=:]\s*|\s+)(?![=:[\s])(.+)/i },
  // nginx and BIND, after another statement or a brace.
  { line: /^[^#]*[{;]\s*include\s+([^;]+);/ },
  { line: /^#include(?:dir)?\s+(.+)/, within: /sudoers/ },
  { line: /^source(?:-directory)?\s+(.+)/, within: /network\/interfaces/ },
  { line: /^import\s+(\S*[/*.]\S*)/, within: /Caddyfile/i },
  { line: /^files\s*=\s*(.+)/, within: /supervisor/ },
  { line: /^-?(?:auth|account|password|session)\s+(?:include|substack)\s+(\S+)/i, within: /pam\.d\// },
  { line: /^(?:before|after)\s*=\s*(.+)/, within: /fail2ban/, optional: true },
  // A zone, where an origin may follow; collectd; Nagios and Icinga.
  { line: /^\$INCLUDE\s+("[^"]+"|\S+)/i },
  { line: /^<Include\s+("[^"]+")/ },
  { line: /^cfg_file\s*=\s*(.+)/ },
  { line: /^cfg_dir\s*=\s*(.+)/, members: "*.cfg" },
];

/** Compose's and Prometheus's lists of files, in YAML. */
const FILE_LIST = /^(?:include|rule_files|scrape_config_files):[ \t]*(?:#.*)?\r?\n((?:(?:[ \t#-].*)?\r?(?:\n|$))*)/gm;
const LISTED_FILE = /^[ \t]*(?:-[ \t]+(?:path:[ \t]+)?|path:[ \t]+)("[^"\n]+"|'[^'\n]+'|[^\s:]+)(?=\s|$)/gm;
const COMPOSE = /^((?:docker-)?compose)\.ya?ml$/;

/** Programs that take a relative path from their own directory, wherever the directive stands. */
const PROGRAM_DIRECTORY = /^(.*\/(?:nginx(?:\/conf)?|openresty|angie|apache2[24]?|httpd|ssh|\.ssh))\//;
const UNIT = /\.(service|socket|timer|mount|automount|path|slice|target|swap|network|netdev|link)$/;
const SYSTEMD_ROOTS = ["/etc", "/run", "/usr/lib"];

/** Files that a program reads with no directive, by the name of its main file. */
const COMPANIONS: Readonly<Record<string, readonly string[]>> = {
  "postgresql.conf": ["postgresql.auto.conf"],
  "sysctl.conf": ["sysctl.d/*.conf"],
  "limits.conf": ["limits.d/*.conf"],
  "sources.list": ["sources.list.d/*.list", "sources.list.d/*.sources"],
  "jail.conf": ["jail.d/*.conf", "jail.local", "jail.d/*.local"],
};

/** `main` is the file that the user named, which is `file` or includes it. */
export function includesOf(file: ConfigText, main: ConfigText): Include[] {
  const directives = DIRECTIVES.filter(({ within }) => within?.test(`${main.name}\n${main.path}`) ?? true);
  const bases = basesOf(file, main).map(escapePattern);
  const defined = new Map([main, file].flatMap(({ text }) => definitionsIn(text)));
  const found = linesOf(file).flatMap((untrimmed) => {
    const line = untrimmed.trim();
    if (line.length > 1000) return [];
    for (const { line: pattern, members, optional, isOnePath } of directives) {
      const rest = pattern.exec(line)?.[1];
      if (rest === undefined) continue;
      const expanded = rest.replace(/\$\{(\w+)\}/g, (all, name) => defined.get(name) ?? all);
      return pathsIn(isOnePath ? `"${expanded}"` : expanded).map((written): Include => {
        const path = members ? join(written, members) : written;
        const patterns = isAbsolute(path) || path.startsWith("~/") ? [path] : bases.map((base) => join(base, path));
        const mayBeAbsent = (optional || members || /[*?]/.test(written)) && !written.includes("$");
        return { patterns: [...new Set(patterns)], written: mayBeAbsent ? undefined : written };
      });
    }
    return [];
  });
  return file === main ? [...found, ...dropInsOf(main).map((pattern) => ({ patterns: [pattern] }))] : found;
}

/** With each directive on a line of its own. */
function linesOf({ name, text }: ConfigText): string[] {
  const listed = /\.ya?ml$/.test(name)
    ? [...text.matchAll(FILE_LIST)].flatMap(([, list]) => [...list!.matchAll(LISTED_FILE)])
    : [];
  const joined = text.replace(/^([ \t]*include.*)\\\r?\n/gim, "$1");
  return [...joined.split("\n"), ...listed.map(([, path]) => `include ${path}`)];
}

/** Apache's `Define NAME VALUE`. */
function definitionsIn(text: string): [string, string][] {
  return [...text.matchAll(/^[ \t]*Define[ \t]+(\w+)[ \t]+"?([^"\r\n]{1,1000})/gim)]
    .map(([, name, value]) => [name!, value!.trimEnd()]);
}

/** The directories from which a relative path may be meant. */
function basesOf(file: ConfigText, main: ConfigText): string[] {
  const serverRoot = /^\s*ServerRoot\s+"?([^"\s]+)/im.exec(main.text)?.[1];
  const program = [main.name, main.path].flatMap((path) => PROGRAM_DIRECTORY.exec(path)?.[1] ?? []);
  const [own, top] = [[file.name, file.path].map(dirname), [main.name, main.path].map(dirname)];
  const isFromTop = /(nginx|httpd|apache2)\.conf|sshd?_config/.test(basename(main.name));
  return [...serverRoot ? [serverRoot] : [], ...isFromTop ? top : [], ...program, ...own, ...top];
}

/** Quoted or bare words, up to a comment or the end of the statement. */
function pathsIn(rest: string): string[] {
  const paths: string[] = [];
  for (const [, double, single, bare] of rest.matchAll(/\s*(?:"([^"]*)"|'([^']*)'|([^\s;#"']+))/gy)) {
    paths.push(double ?? single ?? bare!);
  }
  return paths.filter((path) => /^[^\0|>{[-]/.test(path) && !path.includes("\0"));
}

function dropInsOf({ name, path, text }: ConfigText): string[] {
  const [directory, file] = [escapePattern(dirname(name)), escapePattern(basename(name))];
  const companions = Object.hasOwn(COMPANIONS, file) ? COMPANIONS[file]!.map((each) => join(directory, each)) : [];
  if (COMPOSE.test(file)) companions.push(join(directory, file.replace(COMPOSE, "$1.override.y*ml")));
  const data = file === "postgresql.conf" && /^\s*data_directory\s*=?\s*'(\/[^']+)'/m.exec(text)?.[1];
  if (data) companions.push(join(escapePattern(data), "postgresql.auto.conf"));
  const systemd = /^(?:\/etc|\/run|(?:\/usr)?\/lib)(\/systemd(?:\/\w+)?)\/[^/]+$/.exec(path)?.[1];
  if (!UNIT.test(file) && !systemd) return companions;
  const directories = [directory, ...systemd ? SYSTEMD_ROOTS.map((root) => root + systemd) : []];
  const units = dropInNames(file);
  return [...new Set(directories.flatMap((each) => units.map((unit) => join(each, `${unit}.d/*.conf`))))];
}

/** a-b@x.service also takes the drop-ins of its template a-b@.service, of a-.service, and of every service. */
function dropInNames(file: string): string[] {
  const type = UNIT.exec(file)?.[1];
  if (!type) return [file];
  const prefixes = [...file.split("@")[0]!.matchAll(/(?<!^)-/g)].map(({ index }) => `${file.slice(0, index)}-.${type}`);
  return [file, file.replace(/@.+(?=\.)/, "@"), ...prefixes, type];
}

export function escapePattern(path: string): string {
  return path.replace(/[*?[]/g, "[$&]");
}
