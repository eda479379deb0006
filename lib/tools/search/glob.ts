import { Failure } from "../../base/failure.ts";
import { escapePosix, translate } from "./regex.ts";

/** Two expressions for `grep -E` on paths that start with `./`. Either is empty if it has nothing to say. */
export interface Glob {
  included: string;
  /** It matches what lies below an excluded directory too. */
  excluded: string;
}

const MOST_CHOICES = 100;

/** Without a slash, a glob is matched against names at any depth. One that excludes starts with `!`, after a space or a comma. */
export function compileGlob(glob: string, root: string): Glob {
  const below = `${root.replace(/\/$/, "")}/`;
  function anchored(choice: string): string {
    const relative = (choice.startsWith(below) ? `./${choice.slice(below.length)}` : choice).replace(/(?<=.)\/+$/, "");
    if (/^(\/|~\/|\.\.\/)/.test(relative)) {
      throw new Failure(`the glob ${glob} leads outside ${root}`, { hint: "give the directory as path" });
    }
    return `${relative.includes("/") ? "^\\./" : "/"}${toExpression(relative)}`;
  }
  const choices = expandBraces(glob).flatMap((choice) => choice.split(/[ ,]+(?=!)/)).filter((choice) =>
    /[^!]/.test(choice)
  );
  const { included = [], excluded = [] } = Object.groupBy(
    new Set(choices),
    (choice) => choice[0] === "!" ? "excluded" : "included",
  );
  return {
    included: included.map((choice) => `${anchored(choice)}$`).join("|"),
    excluded: excluded.map((choice) => `${anchored(choice.slice(1))}(/|$)`).join("|"),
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
