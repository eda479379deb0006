import type { Found } from "./span.ts";

const KIND = /\bkind"?: "?Secret\b(?!\w)/;
const YAML_DATA = /^( {0,8})(?:data|stringData):[ \t]*\r?\n((?:\1 .*\r?(?:\n|$)){1,2000})/gm;
const JSON_DATA = /"(?:data|stringData)": ?\{([^{}]*)/g;
const ENTRY = /(?:^ +[\w.-]+: +["']?|": ?")([^\s"'|>][^\r\n"']*)/gm;

/** Every value of a Kubernetes Secret is a secret, whatever its name. */
export function findKubernetesSecrets(text: string, found: Found): void {
  if (!text.includes("Secret")) return;
  let start = 0;
  for (const document of text.split(/(?=^---)/m)) {
    if (KIND.test(document) || document.includes('"kind":"Secret"')) {
      for (const block of [...document.matchAll(YAML_DATA), ...document.matchAll(JSON_DATA)]) {
        const entries = block.at(-1)!;
        const offset = start + block.index + block[0].length - entries.length;
        for (const { 0: entry, 1: value, index } of entries.matchAll(ENTRY)) {
          found(offset + index + entry.length - value!.length, offset + index + entry.length);
        }
      }
    }
    start += document.length;
  }
}
