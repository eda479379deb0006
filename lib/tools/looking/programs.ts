// The programs that can run unasked, and with which options. An option belongs here only if, in every version of the
// program, it writes nothing, starts nothing, names no host and no file to read, and takes a value exactly as listed.
import { literal, type LookingProgram } from "./arguments.ts";
import { GIT } from "./git.ts";
import { findArguments, isLookingAwk, isLookingJq, isLookingSed, psArguments, testArguments } from "./languages.ts";

const TEXT = /^/;
const NAME = /^[\w@*][\w@.:+*?\\-]*$/;
const NUMBER = /^\d+$/;

const GREP: LookingProgram = {
  short: "EFGPivwxcLlnHhoqsaIrRbzA:B:C:m:e:#",
  long: `extended-regexp fixed-strings perl-regexp ignore-case invert-match word-regexp line-regexp count line-number
    files-with-matches files-without-match with-filename no-filename only-matching quiet no-messages text recursive
    line-buffered color? colour? include= exclude= exclude-dir= max-count= after-context= before-context= context= regexp=`,
  first: TEXT,
  firstFrom: ["-e", "--regexp"],
  operands: "files",
  recursive: ["-r", "-R", "--recursive"],
  takesDashes: true,
};

// gawk takes /inet/… for a connection, which inspect.ts refuses as it does every device.
const AWK: LookingProgram = { short: "F:", first: isLookingAwk, operands: "files", optionsFirst: true };
const ENDS: LookingProgram = { short: "n:c:qv#", long: "lines= bytes= quiet", operands: "files" };
const READER: LookingProgram = { operands: "files" };
const COMPRESSED = [".gz", ".z", "-z", ".Z"];

const TEXT_FILTERS: Record<string, LookingProgram> = {
  awk: AWK,
  cat: { short: "AbenstTuvE", long: "number show-all", operands: "files" },
  cksum: READER,
  cmp: { short: "sl", operands: "files" },
  column: { short: "ts:", operands: "files" },
  comm: { short: "123", operands: "files" },
  cut: { short: "b:c:d:f:s", long: "delimiter= fields= characters= complement only-delimited", operands: "files" },
  diff: { short: "uqwbBiyNrU:", long: "brief unified? color? side-by-side suppress-common-lines", operands: "trees" },
  echo: { own: (words) => (words.forEach(literal), words) },
  egrep: GREP,
  fgrep: GREP,
  fold: { short: "sw:", operands: "files" },
  gawk: AWK,
  grep: GREP,
  head: ENDS,
  jq: { short: "rcSesRMja", long: "raw-output compact-output sort-keys slurp", first: isLookingJq, operands: "files" },
  mawk: AWK,
  md5sum: READER,
  nl: { short: "b:", operands: "files" },
  paste: { short: "sd:", operands: "files" },
  // bash's %n sets a variable.
  printf: { first: /^([^%]|%%|%-?[\d.]*[sdf])*$/, operands: TEXT, optionsFirst: true },
  rev: READER,
  sed: { short: "nEre:", first: isLookingSed, firstFrom: ["-e"], operands: "files", optionsFirst: true },
  sha1sum: READER,
  sha256sum: READER,
  sort: {
    short: "bdfghMnrsuVk:t:",
    long: "numeric-sort human-numeric-sort reverse unique version-sort key= field-separator=",
    operands: "files",
  },
  // binutils takes its arguments from a file that is named with @, and prints them in its errors.
  strings: { short: "an:", operands: "files", never: /^@/ },
  tac: READER,
  tail: ENDS,
  tr: { short: "cds", operands: TEXT },
  true: {},
  // Its second operand is written.
  uniq: { short: "cdiuf:", long: "count repeated unique", operands: "files", mostOperands: 1, optionsFirst: true },
  wc: { short: "clmwL", long: "lines words bytes", operands: "files" },
  zcat: { short: "f", operands: "files", suffixes: COMPRESSED },
  // A script, which on the BSDs splits an option's value into words.
  zgrep: { short: "EFivwxclnHhoa", first: TEXT, operands: "files", suffixes: COMPRESSED, optionsFirst: true },
};

const FILES_AND_DISKS: Record<string, LookingProgram> = {
  "[": { own: testArguments },
  basename: { operands: TEXT },
  df: {
    short: "ahHiklmPTt:x:",
    long: "human-readable inodes local total print-type output? type= exclude-type=",
    operands: "paths",
  },
  dirname: { operands: TEXT },
  du: {
    short: "achkmsxSbd:t:",
    long: "all total human-readable summarize one-file-system apparent-size inodes max-depth= threshold= exclude=",
    operands: "paths",
  },
  file: { short: "biL", long: "brief mime mime-type", operands: "paths" },
  find: { own: findArguments },
  findmnt: { short: "lnDJrt:o:T:", long: "df list real noheadings target= types= output=", operands: "paths" },
  getfacl: { short: "p", operands: "paths" },
  ls: {
    short: "aAbcCdFghHiklLmnopqrRsStuUvxXZ1",
    long:
      "all almost-all human-readable directory reverse recursive full-time group-directories-first color? sort= time= time-style=",
    operands: "paths",
  },
  lsattr: { short: "ad", operands: "paths" },
  lsblk: { short: "abdflmnpJo:", long: "fs all bytes list paths output=", operands: "paths" },
  mount: {},
  namei: { short: "lmov", operands: "paths" },
  pwd: { short: "LP" },
  readlink: { short: "efm", operands: "paths" },
  realpath: { short: "em", operands: "paths" },
  stat: { short: "Lftc:", long: "format= printf= dereference file-system", operands: "paths" },
  swapon: { own: /^(-s|--show|--summary)$/ },
  test: { own: testArguments },
};

const SYSTEM: Record<string, LookingProgram> = {
  arch: {},
  crontab: { own: /^(-l|-l -u \w[\w.-]*|-u \w[\w.-]* -l)$/ },
  date: { short: "uRd:", long: "utc date= iso-8601? rfc-3339=", operands: /^\+/, mostOperands: 1, optionsFirst: true },
  dmesg: {
    short: "TkxHtl:",
    long: "ctime kernel decode human nopager notime level= since= until= time-format= color?",
  },
  free: { short: "bkmghtwl", long: "human mega giga total wide si" },
  getconf: { operands: /^\w+$/, mostOperands: 1 },
  getenforce: {},
  getent: { own: /^(passwd|group|services)( \w[\w.-]*)*$/ },
  groups: { operands: NAME },
  hostname: { short: "sI" },
  hostnamectl: { own: /^(status)?$/ },
  id: { short: "ugGnr", operands: NAME },
  iostat: { short: "cdhkmtxyz", operands: NUMBER },
  last: { short: "aFiwxn:#", operands: NAME },
  locale: { short: "a" },
  lsb_release: { short: "acdirs" },
  lscpu: {},
  lsmod: {},
  mpstat: { short: "P:", operands: NUMBER },
  nproc: { long: "all" },
  pidstat: { short: "dhlrtuwp:", operands: NUMBER },
  pgrep: { short: "acfilnovxu:U:P:d:", long: "full list-full count exact", operands: TEXT },
  pidof: { short: "sx", operands: NAME },
  ps: { own: psArguments },
  pstree: { short: "aAlpsuT", operands: NAME },
  sar: { short: "bBdpqrSuwWn:P:s:e:" },
  sestatus: {},
  sysctl: { short: "an", operands: /^\w[\w.-]*$/ },
  timedatectl: { own: /^(status|show|timesync-status)?$/ },
  top: { short: "bcHin:o:p:u:d:", needs: ["-b", "-n"] },
  ulimit: { own: /^-[HS]?[acflnsuv]$/ },
  uname: { short: "amnoprsvi", long: "all" },
  uptime: { short: "ps", long: "pretty since" },
  vmstat: { short: "adstwS:", operands: NUMBER },
  w: { short: "hi" },
  who: { short: "abHqru" },
  whoami: {},
};

/** A version manager may give the user another. */
const RUNTIME: LookingProgram = { own: /^--version$/, condition: "_ps_require_system_program" };

const SERVICES: Record<string, LookingProgram> = {
  coredumpctl: {
    short: "1rqn:S:U:",
    long: "no-pager no-legend reverse since= until=",
    first: /^list$/,
    operands: NAME,
  },
  journalctl: {
    short: "aekqrxblu:n:p:t:o:g:S:U:#",
    long:
      `no-pager no-hostname all full reverse catalog quiet dmesg utc system user pager-end disk-usage list-boots boot?
      unit= user-unit= lines= priority= identifier= output= grep= since= until= facility=`,
    operands: /^(\w+=|\d+$|\+$)/,
  },
  nginx: { own: /^-[vV]$/ },
  node: RUNTIME,
  // Only a certificate's fields. A name with a colon may be a URL, which it would fetch.
  openssl: {
    own:
      /^(version|x509( -(noout|text|dates|startdate|enddate|subject|issuer|serial|fingerprint|sha256|checkend \d+|ext [\w,]+|in [\w./][\w./+-]*))+)$/,
  },
  pg_lsclusters: { short: "h" },
  python3: RUNTIME,
  systemctl: {
    short: "alqn:p:t:o:",
    long: "no-pager no-legend all full quiet failed plain user value reverse lines= property= type= state= output=",
    first:
      /^(status|show|cat|is-(active|enabled|failed|system-running)|get-default|list-(units|unit-files|timers|sockets|dependencies|jobs))$/,
    operands: NAME,
  },
};

/** A filter may name no host, since ss would look it up. */
const SOCKET_FILTER =
  /^(\s*(state|exclude|all|connected|established|listening|closed|closing|(time|close)-wait|syn-(sent|recv)|fin-wait-[12]|[sd]port|src|dst|and|or|not|eq|ne|[=()]|:\w+|\d+(\.\d+){3}(\/\d+)?(:\d+)?)(?![^\s()]))+\s*$/;

const NETWORK: Record<string, LookingProgram> = {
  arp: { short: "an", insert: ["-n"] },
  // Not both: on Solaris, `ifconfig -a down` does just that.
  ifconfig: { own: /^(-a|\w[\w.:-]*)?$/ },
  // It takes abbreviations, and `ip link s` means set.
  ip: {
    own:
      /^(-(br|brief|[46sodcjph]|details|stats|json) )*((a|addr|address) s( \w[\w.:/@-]*)*|(r|route) get [\da-f.:]+|(a|addr|address|l|link|r|route|n|neigh|neighbou?r|rule)( (show|list|ls)( \w[\w.:/@-]*)*)?)$/,
  },
  // To list another table would load its modules, and with nat's the kernel starts to track connections.
  iptables: {
    own: /^(-S( [A-Z][\w-]*)?|(?=(.* )?-[vL]*n)(-[nv]+ )*-[nv]*L( [A-Z][\w-]*)?( -[nv]+| --line-numbers)*)$/,
  },
  lsof: {
    own:
      /^((-[nPtlUaw]+|-[nPtlUaw]*i ?[46]?([tT][cC][pP]|[uU][dD][pP])?(:[\w,-]+)?|-sTCP:\w+|-[nPa]*[puc] ?\w[\w,.-]*|\+L1?|(\+[dD] )?\/[\w./+-]*)( |$))*$/,
    insert: ["-n"],
  },
  netstat: { short: "aeilnoprstuwx46W", long: "listening numeric tcp udp all", insert: ["-n"] },
  // It joins its words into a script, in which a semicolon starts another command.
  nft: { own: /^(-[an] )*list (ruleset|tables|table \w+ [\w-]+|(chain|set) \w+ [\w-]+ [\w-]+)$/ },
  resolvectl: { own: /^(--no-pager )?(status( \w[\w.-]*)?|dns|domain|statistics)( --no-pager)?$/ },
  route: { own: /^-n$/ },
  ss: {
    short: "aeHilmnopstuwx46",
    long: "all listening numeric processes summary tcp udp no-header",
    operands: SOCKET_FILTER,
  },
};

const NO_APT_CACHE = ["-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="];
const PACKAGE = /^[\w*][\w.:+*-]*$/;

const PACKAGES: Record<string, LookingProgram> = {
  apt: { long: "installed upgradable", first: /^(list|show|policy)$/, operands: PACKAGE, insert: NO_APT_CACHE },
  "apt-cache": { first: /^(policy|show|madison|r?depends)$/, operands: PACKAGE, insert: NO_APT_CACHE },
  "apt-mark": { own: /^show(hold|manual|auto)$/, insert: NO_APT_CACHE },
  apk: { own: /^(info( -[veLW]+)?|list (-I|--installed))( [\w/][\w./+-]*)*$/, insert: ["--no-network"] },
  dpkg: {
    own: /^(-[lLsS]|--(list|listfiles|status|search|get-selections|audit|print-architecture))( [\w*/][\w./:+*-]*)*$/,
  },
  "dpkg-query": { short: "lLsSWf:", long: "list show status showformat=", operands: /^[\w*/][\w./:+*-]*$/ },
  pacman: { own: /^-Q[ilqeo]*( [\w/][\w./+-]*)*$/ },
  // An operand that ends in .rpm is opened, and a URL is fetched.
  rpm: { own: /^-q[ailfc]*( (--last|--changelog|(?!\S*\.rpm\b)[\w*/][\w./+*-]*))*$/ },
};

const LISTING: LookingProgram = {
  short: "aqslf:n:",
  long: "all quiet size latest no-trunc filter= format= last=",
  operands: NAME,
};
const INSPECTING: LookingProgram = { short: "sf:", long: "size format= type=", operands: /^\w[\w@.:/-]*$/ };
const OF_CONTAINERS: Record<string, LookingProgram> = {
  inspect: INSPECTING,
  logs: { short: "tn:", long: "timestamps details tail= since= until=", operands: NAME },
  port: { operands: /^\w[\w./-]*$/ },
  ps: LISTING,
  stats: { short: "a", long: "all no-stream no-trunc format=", needs: ["--no-stream"], operands: NAME },
  // Further operands go to ps.
  top: { operands: NAME, mostOperands: 1 },
};
const LISTED: LookingProgram = { commands: { ls: LISTING, inspect: INSPECTING } };
const COMPOSE: LookingProgram = {
  condition: "_ps_inspect_compose",
  commands: {
    logs: { short: "tn:", long: "timestamps no-color no-log-prefix tail= since= until=", operands: NAME },
    ps: { short: "aq", long: "all quiet services format= status=", operands: NAME },
  },
};
const CONTAINERS = {
  long: "version",
  commands: {
    ...OF_CONTAINERS,
    container: { commands: { ...OF_CONTAINERS, ls: LISTING } },
    events: { short: "f:", long: "since= until= filter= format=", needs: ["--until"] },
    image: LISTED,
    images: LISTING,
    info: { long: "format=", condition: "_ps_refuse_own_plugins" },
    network: LISTED,
    system: { commands: { df: { short: "v" } } },
    version: { long: "format=" },
    volume: LISTED,
  },
} satisfies LookingProgram;
const DOCKER: LookingProgram = {
  ...CONTAINERS,
  condition: "_ps_inspect_docker",
  commands: { ...CONTAINERS.commands, compose: COMPOSE },
};
const CRICTL: LookingProgram = {
  commands: {
    images: {},
    logs: { short: "pt", long: "previous timestamps tail= since=", operands: NAME },
    pods: { short: "q", long: "name= namespace= state=" },
    ps: { short: "aq", long: "all name= state=" },
  },
};

/** These ask which program a name stands for, so they get the user's PATH. */
export const LOOKUPS: Readonly<Record<string, LookingProgram>> = {
  command: { own: /^-[vV]( \w[\w.+-]*)+$/ },
  type: { own: /^\w[\w.+-]*( \w[\w.+-]*)*$/ },
  which: { short: "a", operands: /^\w[\w.+-]*$/ },
};

export const PROGRAMS: ReadonlyMap<string, LookingProgram> = new Map(Object.entries({
  ...TEXT_FILTERS,
  ...FILES_AND_DISKS,
  ...SYSTEM,
  ...SERVICES,
  ...NETWORK,
  ...PACKAGES,
  ...LOOKUPS,
  crictl: CRICTL,
  docker: DOCKER,
  podman: CONTAINERS,
  git: GIT,
}));
