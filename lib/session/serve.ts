import { openChannel } from "../../channels/choose.ts";
import { failureLine, installLine } from "../../channels/install.ts";
import { openSession } from "../../channels/mux.ts";
import { Switchboard } from "../../channels/switchboard.ts";
import { createScope } from "../policy/scope.ts";
import { report } from "../ui/report.ts";
import { sweepLocalDirectories } from "./local_directory.ts";
import type { Session } from "./session.ts";

const encoder = new TextEncoder();

/** Opens the channel and answers its calls, until the session ends. */
export async function serve(session: Session): Promise<void> {
  const { plan: { config, settings, hostName, bootstrap, terminal }, route } = session;
  const opened = await openChannel(settings.channel, route).catch((error) => explain(session, error));
  if (!opened) return;
  const { link, name: channel } = opened;
  if (route.signal.aborted) return link.close();
  route.signal.addEventListener("abort", () => link.close());

  const [boundary, spool] = [crypto.randomUUID(), settings.max_input_bytes];
  const installed = link.write(encoder.encode(installLine({ boundary, spool, late: bootstrap.late })));
  await installed.catch(() => {});
  const scope = createScope({ config, hostName, settings, trusted: false });
  const commands = import("./commands.ts");
  const switchboard = new Switchboard(link, {
    boundary,
    spool,
    serve: async (call) => (await commands).answer(call, { scope, channel, directory: route.directory }),
  });
  const running = switchboard.run();
  // A single command gains nothing from what makes later calls quick.
  if (terminal) {
    import("./prepare.ts").then(({ prepareCalls }) => prepareCalls(scope, switchboard, route.signal)).catch(() => {});
    sweepLocalDirectories();
  }
  await running;
}

/** Under `auto` nothing is said until a prompt is used, and the server finds the reason by itself. */
async function explain({ plan, route, say }: Session, error: unknown): Promise<undefined> {
  if (plan.settings.channel === "auto") return;
  // The reason may only be that the session was ending.
  await new Promise((resolve) => setTimeout(resolve, 100));
  if (route.signal.aborted) return;
  if (plan.login) say(report(error));
  try {
    const link = await openSession(route);
    await link.write(encoder.encode(failureLine(report(error))));
  } catch {
    if (!plan.login && !route.signal.aborted) say(report(error));
  }
}
