// Masking's speed. Run by itself, it also gives the accuracy on samples that no rule was written from, and on /etc.
import { Failure } from "../../lib/base/failure.ts";
import { findSecrets } from "../../lib/privacy/find.ts";
import { Masker } from "../../lib/privacy/masker.ts";
import { makeLog } from "../../tests/lab/logs.ts";
import { loadSamples, score } from "../../tests/masking/corpus.ts";
import { HOSTILE, repeated } from "../../tests/masking/hostile.ts";
import { type Figure, median } from "./figures.ts";

const SIZE = 8 * 1024 * 1024;

export function measureMasking(): Promise<Figure[]> {
  const configs = loadSamples().map(({ text }) => text).join("");
  const fill = (text: string, size: number) => flat(text.repeat(size / text.length + 1).slice(0, size));
  const [log, large, small] = [
    fill(makeLog("syslog", 100_000), SIZE),
    fill(configs, SIZE / 2),
    fill(configs, SIZE / 20),
  ];
  const thrice = (text: string) => median([1, 2, 3].map(() => timeMasking(text)));
  const worst = Math.max(...HOSTILE.map((piece) => thrice(flat(repeated(piece, SIZE)))));
  const growth = median(Array.from({ length: 9 }, () => timeMasking(large) / timeMasking(small)));
  return Promise.resolve([
    { name: "Masking an 8 MB log", value: thrice(log), unit: "ms", target: 1000 },
    { name: `Masking 8 MB, the worst of ${HOSTILE.length} hostile lines`, value: worst, unit: "ms", target: 1000 },
    { name: "Masking 10 × the input", value: growth, unit: "× the time", target: 11 },
  ]);
}

/** As a string that was read from a file is. */
function flat(text: string): string {
  return new TextDecoder().decode(new TextEncoder().encode(text));
}

function timeMasking(text: string): number {
  const start = performance.now();
  try {
    new Masker().mask(text);
  } catch (error) {
    // A refusal for too many secrets is timed like an answer.
    if (!(error instanceof Failure)) throw error;
  }
  return performance.now() - start;
}

/** The misses are not listed, so that nobody writes a rule for them. */
function reportUnseen(): void {
  for (const kind of ["generated", "chosen", "harmless"]) {
    const samples = loadSamples(1, ["unseen"]).filter(({ title }) => title.startsWith(kind));
    const scores = samples.map(score);
    const secrets = samples.flatMap((sample) => sample.secrets).length;
    const found = secrets - scores.flatMap(({ missed }) => missed).length;
    const clean = scores.filter(({ wrong }) => !wrong.length).length;
    console.log(`${kind}: found ${found} of ${secrets}; ${clean} of ${samples.length} samples have no false mask`);
  }
}

/** Files that everyone may read. Values are not printed: look at the lines to judge them. */
function reportEtc(): void {
  const { stdout } = new Deno.Command("find", { args: ["/etc", "-type", "f", "-perm", "-o+r"] }).outputSync();
  let [files, lines, masks] = [0, 0, 0];
  for (const path of new TextDecoder().decode(stdout).trim().split("\n")) {
    const text = Deno.readTextFileSync(path);
    if (text.includes("\0")) continue;
    const spans = findSecrets(text);
    [files, lines, masks] = [files + 1, lines + text.split("\n").length - 1, masks + spans.length];
    for (const [start] of spans) console.log(`  masked: ${path}:${text.slice(0, start).split("\n").length}`);
  }
  console.log(`/etc: ${masks} masked in ${lines} lines of ${files} files`);
}

if (import.meta.main) {
  reportUnseen();
  reportEtc();
  console.table(await measureMasking());
}
