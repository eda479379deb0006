// Model-labelled samples. `%%` starts one, «…» marks a secret, and ‹a20› stands for 20 random characters of a kind, so
// that the repository holds nothing that looks like a credential. All that is unmarked must be left alone.
import { findSecrets } from "../../lib/privacy/find.ts";
import type { Span } from "../../lib/privacy/span.ts";
import { seededRandom } from "../lab/random.ts";

const UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const ALPHANUMERIC = `${UPPER}${UPPER.toLowerCase()}0123456789`;
const ALPHABETS: Record<string, string> = {
  a: ALPHANUMERIC,
  b: `${ALPHANUMERIC}+/`,
  c: `${ALPHANUMERIC}./`,
  u: `${ALPHANUMERIC}_-`,
  A: `${UPPER}234567`,
  h: "0123456789abcdef",
  H: "0123456789ABCDEF",
  d: "0123456789",
  "-": "-",
};

export interface Sample {
  title: string;
  text: string;
  secrets: Span[];
}

/** By default, those that the rules were written from. */
export function loadSamples(seed = 1, names = ["syntaxes", "general", "programs"]): Sample[] {
  const random = seededRandom(seed);
  const source = names.map((name) => Deno.readTextFileSync(new URL(`${name}.txt`, import.meta.url))).join("").replace(
    /‹(.)(\d+)›/g,
    (_, kind, length) =>
      Array.from({ length: +length }, () => ALPHABETS[kind]![random(ALPHABETS[kind]!.length)]).join(""),
  );
  return source.split(/^%% /m).slice(1).map((sample) => {
    const title = sample.slice(0, sample.indexOf("\n"));
    const secrets: Span[] = [];
    let text = "";
    for (const [index, part] of sample.slice(title.length + 1).split(/[«»]/).entries()) {
      if (index % 2) secrets.push([text.length, text.length + part.length]);
      text += part;
    }
    return { title, text, secrets };
  });
}

/** A secret is missed unless all of it is masked. A mask is false if it touches no secret. */
export function score({ text, secrets }: Sample): { missed: string[]; wrong: string[]; wide: string[] } {
  const masks = findSecrets(text);
  const show = ([start, end]: Span) =>
    `${text.slice(text.lastIndexOf("\n", start) + 1, start)}«${text.slice(start, end)}»`;
  const touches = (a: Span, b: Span) => a[0] < b[1] && b[0] < a[1];
  const holds = (a: Span, b: Span) => a[0] <= b[0] && b[1] <= a[1];
  return {
    missed: secrets.filter((secret) => !masks.some((mask) => holds(mask, secret))).map(show),
    wrong: masks.filter((mask) => !secrets.some((secret) => touches(mask, secret))).map(show),
    wide: masks.filter((mask) => secrets.some((secret) => holds(mask, secret) && !holds(secret, mask))).map(show),
  };
}
