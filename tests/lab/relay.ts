// A TCP relay on loopback that delays or cuts the link to a server.
import { connect, createServer } from "node:net";

const PACKET = 4096;

/** Gives a stand-in for `server` whose round trip is longer by `roundTrip` milliseconds, and which is no faster than `bitsPerSecond`. */
export async function startRelay(server, { roundTrip = 0, bitsPerSecond = Infinity } = {}) {
  const sockets = new Set();
  let frozen = false;
  const later = (action) => roundTrip ? setTimeout(action, roundTrip / 2) : action();

  function forward(from, to) {
    sockets.add(from);
    from.setNoDelay(true);
    let sent = Promise.resolve();
    async function trickle(data) {
      for (let at = 0; at < data.length && !to.destroyed; at += PACKET) {
        const packet = data.subarray(at, at + PACKET);
        await new Promise((resolve) => setTimeout(resolve, packet.length * 8000 / bitsPerSecond));
        later(() => to.write(packet));
      }
    }
    from.on("data", (data) => {
      relay.bytes += data.length;
      if (frozen) return;
      if (bitsPerSecond === Infinity) later(() => to.write(data));
      else sent = sent.then(() => trickle(data));
    });
    from.on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      if (!frozen) sent.then(() => later(() => to.end()));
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
    /** How much has been sent, both ways. */
    bytes: 0,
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
