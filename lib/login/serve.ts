import type { Link } from "../../channels/channel.ts";
import { openChannel } from "../../channels/choose.ts";
import { failureLine, installLine } from "../../channels/install.ts";
import { openSession } from "../../channels/mux.ts";
import { Switchboard } from "../../channels/switchboard.ts";
import { pause } from "../base/async.ts";
import { sweepLocalDirectories } from "../ssh/local_directory.ts";
import { report } from "../terminal/report.ts";
import type { Session } from "./session.ts";
import type { SessionFacts } from "./status.ts";

const encoder = new TextEncoder();

/** A background session that ends sooner than this is not opened again. */
const SETTLED_MS = 1000;

/** Opens the channel and answers its calls, until the session ends. */
export async function serve(session: Session): Promise<void> {
  const { plan: { settings, terminal }, route, ssh: { scope, screen } } = session;
  if (terminal) sweepLocalDirectories();
  const opened = await openChannel(settings.channel, route).catch((error) => explain(session, error));
  for (let link = opened?.link; link;) {
    const start = Date.now();
    await serveLink(link, session, { scope, screen, channel: opened!.name, directory: route.directory });
    // sshd's ChannelTimeout closes a session that has been idle, even while the user types in the other.
    const again = terminal && opened!.name === "fifo" && Date.now() - start > SETTLED_MS;
    if (again && !route.signal.aborted) await pause(200);
    link = again && !route.signal.aborted ? await openSession(route).catch(() => undefined) : undefined;
  }
}

async function serveLink(link: Link, { plan, route }: Session, facts: SessionFacts): Promise<void> {
  if (route.signal.aborted) return link.close();
  const ended = new AbortController();
  route.signal.addEventListener("abort", () => link.close(), { signal: ended.signal });

  const [boundary, spool] = [crypto.randomUUID(), plan.settings.max_input_bytes];
  await link.write(encoder.encode(installLine({ boundary, spool, late: plan.bootstrap.late }))).catch(() => {});
  const commands = import("./commands.ts");
  const switchboard = new Switchboard(link, {
    boundary,
    spool,
    serve: async (call) => (await commands).answer(call, facts),
  });
  // A single command gains nothing from what makes later calls quick.
  if (plan.terminal) {
    import("./prepare.ts").then(({ prepareCalls }) => prepareCalls(facts.scope, switchboard, ended.signal)).catch(
      () => {},
    );
  }
  await switchboard.run().finally(() => ended.abort());
}

/** Under `auto` nothing is said until a prompt is used, and the server finds the reason by itself. */
async function explain({ plan, route, ssh: { say } }: Session, error: unknown): Promise<undefined> {
  if (plan.settings.channel === "auto") return;
  // The reason may only be that the session was ending.
  await pause(100);
  if (route.signal.aborted) return;
  if (plan.login) say(report(error));
  try {
    const link = await openSession(route);
    await link.write(encoder.encode(failureLine(report(error))));
  } catch {
    if (!plan.login && !route.signal.aborted) say(report(error));
  }
}
