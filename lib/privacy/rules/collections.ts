import type { Found } from "../span.ts";
import { isHarmless, looksGenerated } from "./values.ts";

const KUBERNETES_SECRET = /\bkind"?: ?"?Secret\b/;
const DATA = membersOf("data|stringData");
const SECRETS = membersOf("[pP]asswords|[tT]okens|[sS]ecrets|[cC]redentials|api_?[kK]eys");
const MEMBER = /(?:^ +(?:[\w.@-]+:|-) +["']?|(?:": ?|[[,]\s{0,40})"(?=[^"\r\n]*"(?!:)))([^\s"'|>][^\r\n"']*)/gm;

/** What a YAML or JSON collection of such a name holds. The last group that takes part has it. */
function membersOf(names: string): RegExp {
  const yaml = String.raw`^( {0,20})(?:${names}):[ \t]*\r?\n((?:\1 .*\r?(?:\n|$)){1,2000})`;
  return new RegExp(String.raw`${yaml}|"(?:${names})": ?([{[][^{}[\]]+)`, "gm");
}

/** Finds values that are secrets by what they belong to: a Kubernetes Secret, or a list of tokens or passwords. */
export function findInCollections(text: string, found: Found): void {
  findMembers(text, SECRETS, (start, end) => {
    const value = text.slice(start, end);
    if (looksGenerated(value) && !isHarmless(value)) found(start, end);
  });
  if (!KUBERNETES_SECRET.test(text)) return;
  let offset = 0;
  for (const document of text.split(/(?=^---)/m)) {
    if (KUBERNETES_SECRET.test(document)) {
      findMembers(document, DATA, (start, end) => found(offset + start, offset + end));
    }
    offset += document.length;
  }
}

function findMembers(text: string, collection: RegExp, found: Found): void {
  for (const match of text.matchAll(collection)) {
    const members = match[2] ?? match[3]!;
    const offset = match.index + match[0].length - members.length;
    MEMBER.lastIndex = 0;
    for (let member; (member = MEMBER.exec(members));) {
      const end = offset + MEMBER.lastIndex;
      found(end - member[1]!.length, end);
    }
  }
}
