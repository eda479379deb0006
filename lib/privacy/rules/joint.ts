import { endOf } from "../span.ts";

/** What joins a setting's name to its value. */
export interface Joint {
  kind: "equals" | "colon" | "pair" | "cell" | "element" | "comma" | "item" | "space";
  /** Where the value starts. */
  end: number;
}

const KINDS: readonly (readonly [Joint["kind"], RegExp])[] = [
  // The name heads a block that has the value, as in Terraform's variables and outputs.
  ["pair", /(?:"|"? ?[:=]) \{[^{}]{0,300}?\s"?(?:default|value|defaultValue)"? {0,40}[:=] (?=")/y],
  ["equals", /(?:\\?["']|&quot;)?\]?[ \t]{0,80}(?:=>|[=!]==?(?= ?["'])|[:?+]?=(?!=[ =])|%3[dD])[ \t]{0,80}/y],
  ["colon", /(?:\\?["']|&quot;)?[ \t]{0,80}:(?!:)[ \t]{0,80}/y],
  // The name is itself a value: XML's name="…" value="…", and the name and value pairs of Kubernetes and ECS.
  ["pair", /\\?["']?(?:,\s{0,80}|\s{1,80})(?:\\?"?[vV]alue\\?"?[ \t]?[:=][ \t]?|--value[ =])/y],
  // A record with a row for each field, as in psql's \x.
  ["cell", /[ \t]{1,80}[|│] (?=\S{1,300}(?: {1,80}[|│])?\r?$)/my],
  [
    "element",
    /(?:\n?<\/[\w-]{0,20}>\s{0,80}<[\w-]{0,10}(?:value|string)|["']|(?: [\w:-]{1,40}="[^"<>]{0,80}"){0,4})>/y,
  ],
  // Arguments of a call, a list of them in JSON, and Erlang's pairs.
  ["comma", /["'][ \t]?,\s{0,80}(?=["'])|(?<=\{\w{1,40}), {0,40}(?:<<)?(?=")/y],
  ["item", /["']?\r?\n[ \t]{0,80}- /y],
  ["space", /["']?[ \t]{1,80}/y],
];

const WORD = /(?!-{0,2}[vV]alue|[\w:-]{1,40}="[^"<>]{0,80}"[ >])[\w-]/y;
// deno-lint-ignore no-control-regex
const COLORS = /(?:\x1b\[[\d;]{0,12}[mK]){0,3}/y;

export function jointAt(text: string, at: number): Joint | undefined {
  if (text[at] === "\x1b") at = endOf(COLORS, text, at);
  // One space before a word or a flag is by far the commonest, and spares trying each kind.
  if (text[at] === " " && endOf(WORD, text, at + 1) > 0) return { kind: "space", end: at + 1 };
  if (text[at] === ":" && text[at + 1] === "\n") return { kind: "colon", end: at + 1 };
  for (const [kind, pattern] of KINDS) {
    const end = endOf(pattern, text, at);
    if (end >= 0) return { kind, end };
  }
}
