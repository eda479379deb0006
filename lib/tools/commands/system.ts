// What a toolbox learns about its host when it opens.
import stopScript from "../../../shell/stop.sh" with { type: "text" };
import bashScript from "../../../shell/tools/bash.sh" with { type: "text" };
import systemScript from "../../../shell/tools/system.sh" with { type: "text" };
import { Failure } from "../../base/failure.ts";
import { invoke, pack } from "../../base/pack.ts";
import { capture, causeOf, type Host, takeFields } from "../../host/host.ts";
import type { System } from "../types.ts";
import { ShellEnvironment } from "./environment.ts";

export interface HostDescription {
  /** The same host, where scripts have the umask and the limit of open files that the login sets. */
  readonly host: Host;
  readonly system: System;
  readonly directory: string;
  /** The path of the shell that runs commands. */
  readonly program: string;
  readonly environment: ShellEnvironment;
}

const MOST_BYTES = 4_000_000;

export async function describeHost(host: Host, signal?: AbortSignal): Promise<HostDescription> {
  const run = (call: string, signal?: AbortSignal) =>
    capture(host, `${pack(stopScript, bashScript, systemScript)}\n${call}`, { limit: MOST_BYTES, signal });
  // A host with the user's terminal has their environment too.
  const described = await run(invoke("_ps_describe", host.ownsTerminal ? "no" : "yes"), signal);
  const { fields: [os = "", user = "", home = "", program = "", directory, matches], rest } = takeFields(
    described.output,
    6,
  );
  if (directory === undefined) throw new Failure(`cannot start the tools on ${host.name}: ${causeOf(described)}`);

  const [inherited = "", kind, listed = ""] = rest.toString("latin1").split("\0");
  const login = listed.endsWith("complete") ? listed : undefined;
  const shortfall = !kind || kind === "interactive"
    ? undefined
    : `the user's ${
      login ? "interactive" : "login"
    } shell did not start in time or at all, so what it exports may be missing`;
  const fetchFunctions = async (signal?: AbortSignal) =>
    (await run(invoke("_ps_login_functions"), signal)).output.toString("latin1");
  return {
    host: withLimitsOf(login, host),
    system: { os, user, home, shell: program.split("/").at(-1)!, shortfall, grepReadsStdin: Number(matches) > 0 },
    directory,
    program,
    environment: new ShellEnvironment(inherited, login, fetchFunctions),
  };
}

function withLimitsOf(login: string | undefined, host: Host): Host {
  const [, umask, files] = login?.match(/\n([0-7]+) (\d+|unlimited)? ?complete$/) ?? [];
  if (!umask) return host;
  const settings = `umask ${umask}\n${files ? `ulimit -S -n ${files} 2>/dev/null\n` : ""}`;
  const { name, ownsTerminal } = host;
  return { name, ownsTerminal, run: (script, options) => host.run(settings + script, options) };
}
