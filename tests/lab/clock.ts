// A clock that the test moves, for whatever waits five seconds or more. Shorter timers run by themselves.
import { until } from "./process.ts";

export function manualClock() {
  const real = { setTimeout, clearTimeout };
  const timers = new Map();
  let [now, started] = [0, 0];
  performance.now = () => now;
  globalThis.setTimeout = (callback, delay, ...args) => {
    // The vendors' clients set a timer that never fires.
    if (!(delay >= 5000 && delay < 1e9)) return real.setTimeout(callback, delay, ...args);
    const id = { number: ++started };
    timers.set(id, { at: now + delay, callback });
    return id;
  };
  globalThis.clearTimeout = (id) => timers.delete(id) || real.clearTimeout(id);
  return {
    /** Does `act`, and waits until a timer has been started since and is still running. */
    async whenWaiting(act) {
      const before = started;
      act?.();
      await until(() => timers.keys().some(({ number }) => number > before));
    },
    advance(seconds) {
      now += seconds * 1000;
      for (const [id, { at, callback }] of [...timers]) if (at <= now && timers.delete(id)) callback();
    },
    [Symbol.dispose]() {
      delete performance.now;
      Object.assign(globalThis, real);
    },
  };
}
