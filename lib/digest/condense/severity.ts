/** How alarming a line is, by its words. */
export const ROUTINE = 0, WARNING = 1, ERROR = 2, CRITICAL = 3;
export const SEVERITY_NAMES = ["", "warning", "error", "critical"] as const;

/** Whole words, or with a `*` their beginnings or endings. */
const WORDS: readonly (readonly [number, string])[] = [
  [
    CRITICAL,
    "oom oom-* oom_* oomkill* outofmemory* out_of_memory* *outofmemoryerror *stackoverflowerror killed panic* fatal ftl " +
    "crit critical emerg emergency segfault* segmentation sigsegv sigabrt sigbus sigkill oops bug lockup* corrupt* " +
    "deadlock* coredump* dumped enospc enomem *致命* *崩溃*",
  ],
  [
    ERROR,
    "err eror errors *error *exception severe alert fail fails failed failing failure failures denied refused unable " +
    "cannot can't couldn't traceback abort* crash* unreachable unavailable exhausted timed unhandled uncaught " +
    "bounced read-only econnr* econna* etimedout eacces eaddrinuse emfile fehler* fehlgeschlagen erreur* échec errore erro " +
    "ошибк* *错误* *錯誤* *失败* *失敗* *异常* *エラー* *오류* *실패*",
  ],
  [
    WARNING,
    "warn wrn warning warnung timeout invalid reject rejected deferred dropp* exceeded expired degraded full down lost " +
    "hang hung unhealthy insecure *警告* *경고*",
  ],
];

function anyOf(words: string): RegExp {
  return new RegExp(words.split(" ").map((word) => `^${word}$`.replace(/\^\*|\*\$/g, "")).join("|"), "i");
}

const SEVERITIES = WORDS.map(([severity, words]) => [severity, anyOf(words)] as const);

export function severityOfWord(word: string): number {
  // A request for /error.html is no error.
  if (word.includes("/")) return ROUTINE;
  const bare = word.replace(/^['#*]+|[.!']+$/g, "");
  return SEVERITIES.find(([, pattern]) => pattern.test(bare))?.[0] ?? ROUTINE;
}

/** Two words that alarm only together. */
const PHRASES = new Map([
  ["no space", CRITICAL],
  ["no server", ERROR],
  ["too many", ERROR],
  ["already in", ERROR],
  ["could not", ERROR],
  ["not permitted", ERROR],
  ["no such", WARNING],
  ["not found", WARNING],
  ["not enough", WARNING],
]);

export function severityOfPhrase(first: string, second: string): number {
  return PHRASES.get(`${first} ${second}`.toLowerCase()) ?? ROUTINE;
}

/** What a word says of the words after it. */
export const PLAIN = 0, STATUS = 1, LEVEL = 2, PRIORITY = 3, METHOD = 4, OPENS_PHRASE = 5, MEASURE = 6;

const ROLE_WORDS: readonly (readonly [number, string])[] = [
  // The last three are Squid's results.
  [STATUS, "*status *statuscode *_code code exitcode returncode responsecode exit exited rc sc tcp_* tag_none none*"],
  [LEVEL, "level"],
  [PRIORITY, "priority"],
  [METHOD, "get post put delete patch head options connect completed"],
  [OPENS_PHRASE, "no not too already could"],
  [MEASURE, "in took after of port id pid size length bytes line"],
];
const ROLES = ROLE_WORDS.map(([role, words]) => [role, anyOf(words)] as const);

/** The first or last three letters of every listed word. */
const EDGES = new Uint8Array(1 << 15);
for (const word of [...WORDS, ...ROLE_WORDS].flatMap(([, words]) => words.split(" "))) {
  const bytes = new TextEncoder().encode(word);
  EDGES[edgeAt(bytes, word[0] === "*" ? bytes.length - 3 : 0)] = 1;
}

function edgeAt(bytes: Uint8Array, at: number): number {
  return (bytes[at]! & 31) << 10 | (bytes[at + 1]! & 31) << 5 | bytes[at + 2]! & 31;
}

/** False for most words that have no severity and no role, such as names and ids, and far quicker than asking for those. */
export function mayMatter(bytes: Uint8Array, start: number, end: number): boolean {
  while (end - start > 3 && bytes[end - 1]! < 65) end--;
  return end - start <= 3 || bytes[start]! < 65 || (bytes[start]! | bytes[end - 1]!) > 127 ||
    EDGES[edgeAt(bytes, start)] === 1 || EDGES[edgeAt(bytes, end - 3)] === 1;
}

export function roleOfWord(word: string): number {
  const role = ROLES.find(([, pattern]) => pattern.test(word))?.[0] ?? PLAIN;
  if (role === PLAIN) return role;
  // In small letters these are ordinary words.
  const isShouted = word === word.toUpperCase() || word === "Completed";
  return (role === PRIORITY || role === METHOD || /^(?:tcp_|none)/.test(word)) && !isShouted ? PLAIN : role;
}

/** Those that servers really send, which tells a status from most other numbers of three digits. */
export function isHttpStatus(value: number): boolean {
  return value === 101 || value >= 200 && value <= 207 || value >= 301 && value <= 308 ||
    value >= 400 && value <= 431 ||
    value === 444 || value === 499 || value >= 500 && value <= 511 || value >= 520 && value <= 530;
}

/** An HTTP status or an exit status, a level of pino and Bunyan, or a priority of syslog. */
export function severityOfNumber(role: number, value: number): number {
  if (role === LEVEL) return value === 60 ? CRITICAL : value === 50 ? ERROR : value === 40 ? WARNING : ROUTINE;
  if (role === PRIORITY) return value <= 2 ? CRITICAL : value === 3 ? ERROR : value === 4 ? WARNING : ROUTINE;
  const isSignal = value >= 126 && value < 160;
  if (isSignal || value >= 500 && value < 600) return ERROR;
  return value >= 400 && value < 500 || value > 0 && value < 100 ? WARNING : ROUTINE;
}
