// usage: deno task bench [GROUP…]
// Measures the built program, on Linux. docs/performance.md has the method and the figures.
import { build, DIST } from "../build.ts";
import type { Figure } from "./figures.ts";

const GROUPS: Record<string, () => Promise<Figure[]>> = {
  login: async () => (await import("./login.ts")).measureLogin(),
  latency: async () => (await import("./latency.ts")).measureLatency(),
  interrupt: async () => (await import("./interrupt.ts")).measureInterrupt(),
  keystrokes: async () => (await import("./latency.ts")).measureKeystrokes(),
  screen: async () => (await import("./screen.ts")).measureScreen(),
  worker: async () => (await import("./worker.ts")).measureWorker(),
  apply: async () => (await import("./apply.ts")).measureApply(),
  digest: async () => (await import("./digest.ts")).measureDigest(),
  masking: async () => (await import("./masking.ts")).measureMasking(),
  footprint: async () => (await import("./footprint.ts")).measureFootprint(),
  scaling: async () => (await import("./scaling.ts")).measureScaling(),
};

const unknown = Deno.args.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown) {
  console.error(`bench: ${unknown} is none of ${Object.keys(GROUPS).join(", ")}`);
  Deno.exit(2);
}
await build();
// Before the lab is imported, which reads it once.
Deno.env.set("PROMPTSSH_UNDER_TEST", `${DIST}/promptssh`);
for (const group of Deno.args.length ? Deno.args : Object.keys(GROUPS)) {
  for (const { name, value, unit, target } of await GROUPS[group]!()) {
    const verdict = target === undefined ? "" : ` (target ${target}${value > target ? ", missed" : ""})`;
    console.log(`${name.padEnd(52)}${value.toFixed(2).padStart(8)} ${unit}${verdict}`);
  }
}
