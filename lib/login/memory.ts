// The C library keeps the memory that Deno has freed: 25 MB after modules were read without a cache, and more after a
// large call. A session lasts for days, so it gives that back.
import { swallow } from "../base/debug.ts";

const QUIET_MS = 100;

let timer: ReturnType<typeof setTimeout> | undefined;

/** Acts once no more work has ended for a moment. Only glibc has the call. */
export function returnMemorySoon(): void {
  if (Deno.build.os !== "linux") return;
  clearTimeout(timer);
  Deno.unrefTimer(timer = setTimeout(returnMemory, QUIET_MS));
}

function returnMemory(): void {
  try {
    const library = Deno.dlopen("libc.so.6", { malloc_trim: { parameters: ["usize"], result: "i32" } });
    library.symbols.malloc_trim(0n);
    library.close();
  } catch (error) {
    swallow(error);
  }
}
