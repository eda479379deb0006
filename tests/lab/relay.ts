// A TCP relay on loopback that delays or cuts the link to a server.
import { connect, createServer } from "node:net";

/** Gives a stand-in for `server` whose round trip is longer by `roundTrip` milliseconds. */
export async function startRelay(server, { roundTrip = 0 } = {}) {
  const sockets = new Set();
  let frozen = false;
  const later = (action) => roundTrip ? setTimeout(action, roundTrip / 2) : action();

  function forward(from, to) {
    sockets.add(from);
    from.setNoDelay(true);
    from.on("data", (data) => frozen || later(() => to.write(data)));
    from.on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      if (!frozen) later(() => to.end());
    });
  }
  const listener = createServer((near) => {
    const far = connect(server.port, "127.0.0.1");
    forward(near, far);
    forward(far, near);
  });
  await new Promise((resolve) => listener.listen(0, "127.0.0.1", resolve));

  const relay = {
    ...server,
    port: listener.address().port,
    /** Closes every connection. New ones still work. */
    cut() {
      for (const socket of sockets) socket.destroy();
      frozen = false;
    },
    /** Drops all traffic without telling either side, until `thaw` or `cut`. */
    freeze: () => frozen = true,
    thaw: () => frozen = false,
    async [Symbol.asyncDispose]() {
      relay.cut();
      await new Promise((resolve) => listener.close(resolve));
    },
  };
  return relay;
}
