/** How alarming a line is, by its words. */
export const ROUTINE = 0, WARNING = 1, ERROR = 2, CRITICAL = 3;
export const SEVERITY_NAMES = ["", "warning", "error", "critical"] as const;

const WORDS: readonly (readonly [number, RegExp])[] = [
  [
    CRITICAL,
    /^(?:oom(?:$|[-_]|kill)|out_?of_?memory|killed$|panic|fatal$|crit(?:ical)?$|emerg(?:ency)?$|segfault|segmentation|sig(?:segv|abrt|bus|kill)$|oops$|bug$|lockup|corrupt|deadlock|coredump|dumped$|enospc|enomem)|OutOfMemory|StackOverflow/i,
  ],
  [
    ERROR,
    /^(?:err$|eror$|errors?$|severe$|alert$|fail(?:s|ed|ing|ures?)?$|denied|refused|unable$|cannot$|can't$|couldn't$|traceback|abort|crash|unreachable|unavailable|exhausted|timed$|unhandled|uncaught|read-only|econn[ra]|etimedout|eacces)|(?:exception|[a-z]error)$/i,
  ],
  [
    WARNING,
    /^(?:warn(?:ing)?$|timeout$|invalid$|rejected$|dropp|exceeded$|expired$|degraded$|full$|down$|lost$|unhealthy$)/i,
  ],
];

const ANY_WORD = new RegExp(
  WORDS.map(([, { source }]) => source.replace(/^\^/, "^\\W*").replaceAll("$", "")).join("|"),
  "i",
);

export function severityOfWord(word: string): number {
  // A request for /error.html is no error.
  if (!ANY_WORD.test(word) || word.includes("/")) return ROUTINE;
  const bare = word.replace(/^\W+|[.!']+$/g, "");
  return WORDS.find(([, pattern]) => pattern.test(bare))?.[0] ?? ROUTINE;
}

/** What the number after a word stands for, where it tells lines apart. */
export const PLAIN = 0, STATUS = 1, LEVEL = 2, PRIORITY = 3;

export function roleOfWord(word: string): number {
  if (/^(?:HTTP\/[\d.]+|(?:http[._]?|response[._]?|downstream)?status(?:_?code)?|code)$/i.test(word)) return STATUS;
  return word === "level" ? LEVEL : word === "PRIORITY" ? PRIORITY : PLAIN;
}

/** An HTTP status, a level of pino and Bunyan, or a priority of syslog. */
export function severityOfNumber(role: number, value: number): number {
  if (role === STATUS) return value >= 500 && value < 600 ? ERROR : value >= 400 && value < 500 ? WARNING : ROUTINE;
  if (role === LEVEL) return value === 60 ? CRITICAL : value === 50 ? ERROR : value === 40 ? WARNING : ROUTINE;
  return value <= 2 ? CRITICAL : value === 3 ? ERROR : value === 4 ? WARNING : ROUTINE;
}
