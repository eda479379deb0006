// However a session ends: promptssh ends, the terminal is sane, callers fail, and both machines are clean.
import assert from "node:assert/strict";
import { must, until } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

async function descendants(pid) {
  const rows = (await must(["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "args="])).trim().split("\n")
    .map((row) => row.match(/(\d+) +(\d+) +(.*)/)).filter(Boolean);
  const below = (parent) =>
    rows.filter((row) => row[2] == parent).flatMap((row) => [{ pid: Number(row[1]), args: row[3] }, ...below(row[1])]);
  return below(pid);
}

const signal = (name, choose) => async ({ processes }) => {
  await must(["sh", "-c", `kill -${name} ${choose(processes).map(({ pid }) => pid).join(" ")}`]);
};
const promptssh = (processes) => processes.slice(0, 1);
const master = (processes) => processes.filter(({ args }) => args.includes("ControlMaster=auto"));

const ENDINGS = {
  "a killed shell": { end: ({ terminal }) => terminal.type("kill -9 $$"), status: 255 },
  "a killed parent of the shell": { end: ({ terminal }) => terminal.type("kill -9 $PPID"), status: 255 },
  "a cut link": { end: ({ lab }) => lab.relay.cut(), status: 255 },
  "SIGTERM": { end: signal("TERM", promptssh), status: 255 },
  "SIGHUP": { end: signal("HUP", promptssh), status: 255 },
  "SIGKILL of ssh": { end: signal("KILL", master), status: 137 },
  "SIGKILL of promptssh": { end: signal("KILL", promptssh) },
  "SIGKILL of everything local": { end: signal("KILL", (all) => all), swept: true },
  "a closed terminal": { end: ({ terminal }) => terminal.close() },
};

for (const [title, { end, status, swept }] of Object.entries(ENDINGS)) {
  Deno.test(`${title} ends everything`, async () => {
    await using lab = await startLab({ relay: {}, script: [{ fault: "stall" }, "again"] });
    const terminal = await lab.client.terminal();
    // Not bash, which would repair the terminal by itself.
    await terminal.type(`sh -c 'stty -g >before; promptssh web1; s=$?; stty -g >after; echo "[exit $s]"'`);
    await terminal.waitFor("web1$");
    await terminal.command(`(nohup sh -c 'say it; echo $? >status' </dev/null >/dev/null 2>&1 &)`);
    const request = await until(() => lab.provider.requests[0]);
    const processes = (await descendants(await terminal.pid())).slice(1);

    await end({ lab, terminal, processes });
    if (status) {
      assert.equal(await terminal.exited(), status);
      assert.equal((await lab.client.sh("cmp before after")).status, 0);
    }
    const alive = async () =>
      (await must(["ps", "-A", "-o", "pid=", "-o", "stat="])).split("\n")
        .filter((row) => processes.some(({ pid }) => parseInt(row) === pid) && !row.includes("Z"));
    await until(async () => (await alive()).length === 0, alive);
    await until(() => request.cancelled);
    await lab.server.waitUntilClean();
    await until(async () => (await lab.server.exec(`cat ${lab.server.home}/status`)).stdout === "1\n");
    if (swept) {
      const next = await lab.login();
      await next.command("say it");
      await next.type("exit");
      await next.exited();
    }
    await until(async () => (await lab.client.leftovers()).length === 0, () => lab.client.leftovers());
  });
}

Deno.test("a hang-up reaches the shell's jobs, as under ssh", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab({ relay: {} });
  const terminal = await lab.login();
  await terminal.type("sleep 600 & echo start''ed; sleep 601");
  await terminal.waitFor("started");
  lab.relay.cut();
  await lab.server.waitUntilClean();
});

Deno.test("a daemon left running neither delays logout nor dies", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab();
  const terminal = await lab.login();
  await terminal.command("(setsid sleep 600 </dev/null >/dev/null 2>&1 &); say it");
  await terminal.type("exit");
  assert.equal(await terminal.exited(), 0);
  await until(async () => `${await lab.server.leftovers()}` === "sleep 600", () => lab.server.leftovers());
});

Deno.test("a garbled, flooding or killed channel leaves the shell alone", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab();
  const terminal = await lab.login();
  await terminal.command("say it");
  await terminal.command(
    "yes '- 1 gone' | head -n 20000 >$_PS_DIR/requests; seq 9999 | sed 's/^/- \\xff /' >$_PS_DIR/requests",
  );
  assert.equal(await terminal.command("say after noise"), "said after noise\n");

  const [background] = (await descendants(await terminal.pid())).filter(({ args }) => args.includes("link:"));
  Deno.kill(background.pid, "SIGKILL");
  await until(async () =>
    /channel .* has closed[^]*status 1|^said it/.test(await terminal.command("say it; echo status $?"))
  );
  await terminal.type("exit");
  assert.equal(await terminal.exited(), 0);
  await lab.server.waitUntilClean();
});

Deno.test("two sessions to one host do not disturb each other", async () => {
  await using lab = await startLab();
  const [first, second] = [await lab.login(), await lab.login()];
  await first.command("say from first");
  assert.equal(await second.command("say from second"), "said from second\n");
  await second.type("exit");
  await second.exited();
  await first.command("say -c more");
  assert.match(lab.provider.requests.at(-1).text, /from first/);
  assert.doesNotMatch(lab.provider.requests.at(-1).text, /from second/);
});

Deno.test("a message that cannot be written stops no login", { ignore: Deno.build.os !== "linux" }, async () => {
  await using lab = await startLab({ client: { config: "[broken" } });
  const { status, stdout } = await lab.client.sh("promptssh web1 'echo in; : explain' 2>/dev/full");
  assert.deepEqual([status, stdout], [0, "in\n"]);
});
