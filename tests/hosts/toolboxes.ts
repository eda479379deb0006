import { openToolbox } from "../../lib/tools/toolbox.ts";
import { makeClient } from "../lab/client.ts";
import { which } from "../lab/process.ts";
import { ISOLATED, startServer } from "../lab/server.ts";
import { call, connectTo } from "./fixture.ts";

/** A server, a connection and a toolbox. `tool` gives a call's result, and `text` only its text. */
export async function startTools(serverOptions, toolboxOptions) {
  await using stack = new AsyncDisposableStack();
  const server = stack.use(await startServer(serverOptions));
  const client = stack.use(makeClient({ server }));
  const host = stack.use(await connectTo(client));
  const toolbox = await openToolbox(host, toolboxOptions);
  const tool = (name, args, options) => call(toolbox, name, args, options);
  const text = async (name, args) => (await tool(name, args)).text;
  const kept = stack.move();
  return { server, client, host, toolbox, tool, text, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

/** sshd, with no program whose name matches. */
function without(names) {
  const hide = (name) => `mount --bind /dev/null "$(readlink -f ${which(name)})"`;
  return { setup: names.map(hide).join("\n") };
}

/** Runs the same steps on a full server and on the smallest. `posix` adds a full one that has no rg. */
export function testTools(title, steps, { posix = false } = {}) {
  const servers = {
    "sshd with two sessions": () => ({ sshd: ["MaxSessions 2"] }),
    ...(ISOLATED && posix && { "sshd without rg": () => without(["rg"]) }),
    ...(ISOLATED && { "the smallest server": () => ({ dropbear: true }) }),
  };
  for (const [name, options] of Object.entries(servers)) {
    Deno.test(`${title} on ${name}`, async (t) => {
      await using tools = await startTools(options());
      await steps(t, tools);
      await tools.host.close();
      await tools.server.waitUntilClean();
    });
  }
}
