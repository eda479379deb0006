import { Failure } from "../../base/failure.ts";
import { escapePosix, translate } from "./regex.ts";

export interface Glob {
  /** An extended regular expression over paths that start with `./`, which is the root. */
  expression: string;
  /** Patterns that every match's own name fits, in the syntax that find and rg share. */
  names: string[];
}

const MOST_CHOICES = 100;

/** Without a slash, a glob is matched against names at any depth. */
export function compileGlob(glob: string, root: string): Glob {
  const below = `${root.replace(/\/$/, "")}/`;
  const choices = expandBraces(glob).map((choice) => {
    const relative = choice.startsWith(below) ? `./${choice.slice(below.length)}` : choice;
    if (/^(\/|~\/|\.\.\/)/.test(relative)) {
      throw new Failure(`the glob ${glob} leads outside ${root}`, { hint: "give the directory as path" });
    }
    return relative.replace(/\/+$/, "");
  });
  const names = choices.map((choice) => choice.split("/").at(-1)!.replace(/\*+/g, "*"));
  return {
    expression: choices.map((choice) => `${choice.includes("/") ? "^\\./" : "/"}${toExpression(choice)}$`).join("|"),
    names: names.every((name) => /^[\w*.+-]+$/.test(name)) ? [...new Set(names)] : ["*"],
  };
}

function expandBraces(glob: string): string[] {
  const done: string[] = [];
  for (const waiting = [glob]; waiting.length > 0;) {
    const next = waiting.shift()!;
    const [, before, inner, after] = next.match(/^(.*?)(?<!\\)\{([^{}]*)\}(.*)$/s) ?? [];
    if (inner === undefined) done.push(next);
    else waiting.push(...inner.split(",").map((choice) => before + choice + after));
    if (done.length + waiting.length > MOST_CHOICES) throw new Failure(`the glob has over ${MOST_CHOICES} choices`);
  }
  return done;
}

function toExpression(glob: string): string {
  return glob.replace(/^\.\//, "").replace(
    /(?<=^|\/)\*\*(?:\/|$)|\*+|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|\\?./gsu,
    (token) => {
      if (token === "**/") return "(.*/)?";
      if (token[0] === "*") return token === "**" && glob.endsWith("**") ? ".*" : "[^/]*";
      if (token === "?") return "[^/]";
      if (token[0] === "[" && token.length > 2) return translate(token.replace(/^\[!/, "[^"), {}).posix;
      return escapePosix(token.replace(/^\\(?=.)/, "").replace("\n", "?"));
    },
  );
}
