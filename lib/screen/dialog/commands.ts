// The commands in an answer, and how each may be typed. What is typed is one line of visible characters, since a newline
// would run it, and tmux can turn even a bracketed paste back into keystrokes.
import { parse } from "unbash";
import { destroys } from "../../prompt/destructive.ts";
import { showHidden } from "../../terminal/controls.ts";

export interface Suggestion {
  /** As the answer has it. */
  readonly code: string;
  /** What Tab types. Undefined if no single line means the same, and the code is left to copy. */
  readonly line: string | undefined;
  readonly isSql: boolean;
  /** Such as "deletes files (rm)". */
  readonly danger: string | undefined;
}

const MOST_SUGGESTIONS = 9;
/** A terminal that edits lines by itself drops what is past 1,024 bytes on macOS and the BSDs. */
const LONGEST_LINE_BYTES = 1000;
const MOST_LINES = 60;

const FENCED =
  /^([ \t>]*(?:(?:[-*+]|\d{1,3}[.)]) +)?)(`{3,}|~{3,})[ \t]*([\w+-]*)[^`\n]*\n([^]*?)^[ \t>]*\2[`~]*[ \t]*$/gm;
const SHELL = /^(sh|bash|zsh|ksh|ash|dash|shell|console|shell-?session|terminal)$/;
const SQL = /^(sql|psql|pgsql|plpgsql|postgres|postgresql|mysql|mariadb|sqlite)$/;
const PLAIN = /^(|text|txt|plain(text)?|fish|t?csh)$/;
/** The content of a file, or quoted output. */
const DATA =
  /^(json|ya?ml|toml|ini|cfg|conf|config|nginx|apache|apacheconf|xml|html|diff|patch|log|output|csv|dockerfile|systemd|properties|env|hcl|cron|crontab)$/;
const SQL_START =
  /^\s*(select|insert|update|delete|with|explain|alter|create|drop|grant|revoke|begin|vacuum)\s[^]*;\s*$/i;

/** As in `$ `, `web1$ `, `root@web1:~# ` and `[root@web1 ~]# `. */
const SHELL_SIGN = /^(?:[\w.@-]*(?::[~/]\S*)?\$|[\w.-]+@[\w.-]+(?::[~/]\S*)?#|\[[\w.-]+@[^\]\n]+\][$#]) /;
const TYPED_AT_SHELL = new RegExp(String.raw`${SHELL_SIGN.source}((?:.*\\\n)*.*)`, "gm");
const SQL_SIGN = /^(?:\w+=[*!]?[#>]|(?:mysql|sqlite|SQL|MariaDB \[[^\]\n]*\])>) /;
/** Python's, Redis's, ftp's and a router's. */
const OTHER_SIGN = /^(?:>>> |(?:[\w.-]+:\d+(?:\[\d+\])?|redis|[sl]?ftp)> |[\w.-]+\(config[\w-]*\)# ?|[\w.-]+# )/;

/** `atShell` says that a block with no label is meant for a shell. */
export function suggestionsIn(answer: string, atShell: boolean): Suggestion[] {
  const found = new Map<string, Suggestion>();
  for (const [, lead, , label, body] of answer.replaceAll("\r\n", "\n").matchAll(FENCED)) {
    const language = label!.toLowerCase();
    const indent = lead!.replace(/[^\t>]/g, " ");
    const lines = body!.split("\n").map((line) => line.startsWith(indent) ? line.slice(indent.length) : line);
    const block = trim(lines.join("\n"));
    if (DATA.test(language) || /^(\s*#.*(\n|$))*$/.test(block)) continue;
    const suggestion = suggestionFor(block, language, atShell);
    found.set(suggestion.code, suggestion);
    if (found.size === MOST_SUGGESTIONS) break;
  }
  return [...found.values()];
}

function suggestionFor(block: string, language: string, atShell: boolean): Suggestion {
  const start = block.replace(/^(?:\s*#.*\n)+\s*/, "");
  const sign = [SHELL_SIGN, SQL_SIGN, OTHER_SIGN].find((sign) => sign.test(start));
  const isSql = sign ? sign === SQL_SIGN : SQL.test(language) || (!language && SQL_START.test(block));
  const isShell = sign ? sign === SHELL_SIGN : SHELL.test(language) || (!language && atShell);
  const code = !sign ? block : isShell ? typedAtShell(start) : typedAt(sign, start);
  const line = code && toLine(code, isSql ? joinSql : isShell ? joinShell : undefined) || undefined;
  // In another language, `>` is no redirection.
  const judge = isSql ? sqlDestroys : isShell || !sign && PLAIN.test(language) ? destroys : undefined;
  return { code: code ?? block, line, isSql, danger: line && judge?.(line) };
}

function sqlDestroys(statements: string): string | undefined {
  const verb = /\b(?:drop|truncate(?! ?\()|delete(?= from))\b/i.exec(statements.replace(/'[^']*'/g, ""))?.[0];
  return verb && `deletes data in a database (${verb.toUpperCase()})`;
}

/** A space after a backslash is part of a word. */
function trim(code: string): string {
  return code.trim() + (/\\ \s*$/.test(code) ? " " : "");
}

/** Of a transcript, only the lines that were typed. Undefined if a command goes on in what looks like its output. */
function typedAtShell(transcript: string): string | undefined {
  const typed = Array.from(transcript.matchAll(TYPED_AT_SHELL), ([, command]) => command!);
  const isWhole = (command: string) => !/(?<!<)<<(?!<)|(?:\||&&)\s*$/.test(command) && shapeOf(command) !== undefined;
  return !transcript.includes("\n") || typed.every(isWhole) ? typed.join("\n") : undefined;
}

/** Undefined if a line has no prompt: it may be output, or the WHERE of a DELETE. */
function typedAt(sign: RegExp, transcript: string): string | undefined {
  const lines = transcript.split("\n");
  return lines.every((line) => sign.test(line)) ? lines.map((line) => line.replace(sign, "")).join("\n") : undefined;
}

function toLine(code: string, join?: (code: string) => string | undefined): string | undefined {
  if (code.split("\n").length > MOST_LINES || code.length > LONGEST_LINE_BYTES * 10) return undefined;
  const line = join ? join(code) : code;
  if (!line || /[\n\t]/.test(line) || showHidden(line) !== line) return undefined;
  return new TextEncoder().encode(line).length <= LONGEST_LINE_BYTES ? line : undefined;
}

/** The lines after such a command were meant for the program that it starts. After a `;` they would run once it ends. */
const STARTS_PROGRAM =
  /(?:^|[;&|]\s*)(?:sudo(?: +-\S+(?: +[\w.-]+)??)* +-[a-z]*[is]\s*$|(?:(?:sudo|doas) (?:\S+ )*?)?(?:su|ssh|chroot|nsenter|newgrp|exec|psql|mysql|mariadb|sqlite3|redis-cli|mongosh|vtysh|fdisk|parted|s?ftp|telnet|(?:ba|z|da)?sh\s*$|python3?\s*$)(?:\s|$))|\b(?:exec|run) (?:\S+ )*?-(?:it|ti)\b/m;

/** Tries the ways to replace each break, and keeps one only if the parser sees the same program. */
function joinShell(code: string): string | undefined {
  const meaning = shapeOf(code);
  // One line may be for a shell whose syntax the parser does not know.
  if (meaning === undefined) return code;
  const firstEqual = (candidates: string[]) => candidates.find((candidate) => shapeOf(candidate) === meaning);
  // An interactive zsh takes a comment for arguments.
  for (const { 0: comment, index } of [...code.matchAll(/(?<=^|\s)#(?=(.*))/gm)].toReversed()) {
    const rest = code.slice(index + comment.length).replace(/^.*/, "");
    code = firstEqual([code.slice(0, index) + rest]) ?? code;
  }
  code = trim(code);
  if (STARTS_PROGRAM.test(code.replaceAll("\\\n", " ").replace(/\n?.*$/, ""))) return undefined;
  for (let gap; (gap = /[ \t]*(?:\\\n|\n)\s*|[ ]*\t[ \t]*/.exec(code));) {
    const [before, after] = [code.slice(0, gap.index), code.slice(gap.index + gap[0].length)];
    // The parser forgives a `;` after these, and shells do not.
    const continues = !/(?<!\\)\n/.test(gap[0]) ||
      /(?:[|&;({]|(?:^|[;&|]\s*|\s)(?:do|then|else|in)|^\S+\(\)|\))$/.test(before);
    const separators = continues ? [" ", "; "] : ["; ", " "];
    const joined = firstEqual(separators.map((separator) => before + separator + after));
    if (joined === undefined) return undefined;
    code = joined;
  }
  return code;
}

/** The syntax tree without its places and spacing. Undefined if the code has an error. */
function shapeOf(code: string): string | undefined {
  const shape = JSON.stringify(parse(code), function (this: Record<string, unknown>, key: string, value: unknown) {
    const holdsParts = this.parts !== undefined || this.script !== undefined || this.type === "Assignment";
    const isSummary = holdsParts && (key === "text" || key === "value") && typeof value === "string";
    return isSummary || /(?:^pos|^end|Pos|End)$/.test(key) ? undefined : value;
  });
  return shape.includes('"errors":[{') ? undefined : shape;
}

const SQL_TOKEN = /'[^']*'|"[^"]*"|`[^`]*`|(\$\w*\$)[^]*?\1|\/\*[^]*?\*\/|(?:\s|--(?=\s).*)+|[^]/g;
/** Where a line's end has a meaning: the client's own commands, MySQL's comments, data, and strings that continue. */
const SQL_BY_LINE = /\\|#(?![>-])|--|^\s*(?:delimiter\b|go\s*$|\/\s*$|\.\w)|\bfrom\s+stdin\b|'\s*\n\s*'/im;

function joinSql(code: string): string | undefined {
  if (!/[\n\t]/.test(code)) return code;
  const tokens = code.match(SQL_TOKEN)!;
  const isSpace = (token: string) => /^(?:\s|--)/.test(token);
  const bare = tokens.map((token) => isSpace(token) ? token.replace(/--.*/g, "") : token.length > 1 ? "''" : token);
  const unclosed = tokens.some((token) => /^['"`]$/.test(token) || /^['"].*\\['"]$/s.test(token));
  if (unclosed || SQL_BY_LINE.test(bare.join(""))) return undefined;
  return tokens.map((token) => isSpace(token) ? " " : token).join("").trim();
}
