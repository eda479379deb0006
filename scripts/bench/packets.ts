// A link that delays each IP packet, so that TCP itself sees the round trip. The lab's relay acknowledges at once, and so
// hides the handshake, slow start and Nagle's algorithm. This needs a network namespace of its own, and root in it.
import { checked, ioctl, libc, readNow, setBlocking, whenReady, writeNow } from "../../lib/terminal/libc.ts";
import { execute } from "../build.ts";

/** 127.0.0.1, by way of the link. */
export const FAR_ADDRESS = "127.9.0.2";

const [O_RDWR, TUNSETIFF, IFF_TUN, IFF_NO_PI] = [2, 0x400454ca, 0x1, 0x1000];

/** Lasts as long as this process. */
export async function delayPackets(roundTrip: number): Promise<void> {
  const path = new TextEncoder().encode("/dev/net/tun\0");
  const device = checked("open", libc().open(Deno.UnsafePointer.of(path), O_RDWR));
  // An ifreq with no name, for which the kernel takes tun0.
  const request = new Uint16Array(new ArrayBuffer(40));
  request[8] = IFF_TUN | IFF_NO_PI;
  ioctl(device, TUNSETIFF, request);
  setBlocking(device, false);
  await execute("sh", [
    "-ec",
    `ip link set lo up
    ip link set tun0 up
    ip route add table local ${FAR_ADDRESS} dev tun0 src 127.0.0.1
    cd /proc/sys/net/ipv4
    echo 1 >conf/tun0/route_localnet
    echo 1 >tcp_no_metrics_save
    echo reno >tcp_congestion_control`,
  ]);
  reflect(device, roundTrip / 2);
}

async function reflect(device: number, delay: number): Promise<never> {
  while (true) {
    const buffer = new Uint8Array(2048);
    const size = readNow(device, buffer);
    if (size === undefined) await whenReady([device], []);
    else if (buffer[0]! >> 4 === 4) {
      // Swapping the two addresses changes no checksum.
      buffer.set([...buffer.subarray(16, 20), ...buffer.subarray(12, 16)], 12);
      setTimeout(() => writeNow(device, buffer.subarray(0, size)), delay);
    }
  }
}
