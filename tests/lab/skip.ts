// Loaded before each test file. Deno cannot skip a test once it has begun, so one that finds something missing ends
// there, and is listed in the file that LAB_SKIPS names.
import { Unavailable } from "./process.ts";

function skipping(register, prefix = "") {
  const wrap = (title, body) => async (t) => {
    try {
      await body(Object.assign(Object.create(t), { step: skipping(t.step.bind(t), `${prefix}${title} > `) }));
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      Deno.writeTextFileSync(Deno.env.get("LAB_SKIPS"), `${prefix}${title}: ${error.message}\n`, { append: true });
    }
  };
  return Object.assign((...args) => {
    const title = args[0].name ?? args[0];
    return register(...args.map((arg) => {
      if (typeof arg === "function") return wrap(title, arg);
      return arg?.fn ? { ...arg, fn: wrap(title, arg.fn) } : arg;
    }));
  }, register);
}

Deno.test = skipping(Deno.test);
