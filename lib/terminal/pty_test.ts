import assert from "node:assert/strict";
import { openRawInput, Pty, Termios, windowSize } from "./pty.ts";

const sh = (script, options) => new Deno.Command("/bin/sh", { args: ["-c", script], ...options }).spawn();

Deno.test("a program on a pseudo-terminal has its size and its modes", async () => {
  const pty = new Pty();
  pty.resize({ rows: 31, columns: 97, width: 970, height: 620 });
  assert.deepEqual(windowSize(pty.slave), { rows: 31, columns: 97, width: 970, height: 620 });
  assert.ok(pty.echoes());
  Termios.of(pty.slave).without("ECHO").apply(pty.slave);
  assert.ok(!pty.echoes());
  const child = sh('read line; echo "$line $(stty size)"', { stdin: pty.stdio, stdout: pty.stdio });
  pty.closeSlave();
  await pty.write(new TextEncoder().encode("size\n"));
  let shown = "";
  for (let chunk; (chunk = await pty.read());) shown += new TextDecoder().decode(chunk);
  pty.close();
  await child.status;
  assert.equal(shown, "size 31 97\r\n");
});

Deno.test("a raw input passes every byte", async () => {
  const bytes = Uint8Array.from({ length: 100_000 }, (_, index) => index % 256);
  const input = openRawInput();
  const child = input.attach((stdin) => sh(`head -c ${bytes.length}`, { stdin, stdout: "piped" }));
  const writer = input.writable.getWriter();
  const [{ stdout }] = await Promise.all([child.output(), writer.write(bytes)]);
  await writer.close();
  assert.deepEqual(stdout, bytes);
});

Deno.test("a write that nobody will read fails, and does not wait", async () => {
  const input = openRawInput();
  const child = input.attach((stdin) => sh("sleep 0.2", { stdin }));
  await assert.rejects(input.writable.getWriter().write(new Uint8Array(1 << 20)), /closed/);
  await child.status;
});
