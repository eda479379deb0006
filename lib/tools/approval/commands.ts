// Which commands run unasked: by an earlier answer, by an `allow` rule, or because they only look.
import { quote } from "../../base/sh.ts";
import { isCredentialFile, namesCredentials } from "../../privacy/credentials.ts";
import { MayDoMore, type ShellWord } from "../looking/arguments.ts";
import { objectionTo, plainFilesOf } from "../looking/inspect.ts";
import { type LookingCommand, lookingVariables, type Reads, tryLooking } from "../looking/looking.ts";
import type { ToolCall } from "../types.ts";
import type { Workspace } from "../workspace.ts";
import { allowsPipeline, plainPipeline } from "./allow.ts";
import { AS_ROOT, ask, type Authorization, type AuthorizeOptions, type Decision, NotAllowed } from "./question.ts";
import { findUserSwitch } from "./root.ts";

const HOLDS_SECRET = "holds a secret that the model saw only as a placeholder";

export async function authorizeCommand(
  place: Workspace,
  call: ToolCall,
  options: AuthorizeOptions,
): Promise<Authorization> {
  if (place.mode === "read-only") return await authorizeReadOnly(place, call, options);
  const { environment } = place.toolbox;
  const { signal } = options;
  const command = call.command!;
  // Now, so that it runs with the environment that was judged.
  const plan = await call.plan(signal);
  const cautions = cautionsFor(place, call, options);
  if (cautions.length > 0) return { plan, ...await ask(place, { call, cautions }, options) };
  if (place.mode === "auto") return { plan, decision: "auto", asked: false };

  const key = JSON.stringify(["run", call.path, command, environment.fingerprintFor(command)]);
  async function askUser(objection?: string): Promise<Authorization> {
    const question = {
      call,
      cautions: objection ? [objection] : [],
      always: "this command in this directory",
    } as const;
    return { plan, ...await ask(place, question, options, [key]) };
  }
  if (place.always.has(key)) return await askUser();
  const ruled = readsByRule(place, command);
  if (ruled) {
    const objection = await objectionOn(place, call, ruled, signal);
    return objection ? await askUser(objection) : { plan, decision: "allow rule", asked: false };
  }
  const looking = lookingCommandOf(place, call);
  return await (looking instanceof MayDoMore ? askUser() : authorizeLooking(place, call, looking, signal, askUser));
}

async function authorizeLooking(
  place: Workspace,
  call: ToolCall,
  { script, reads, conditions }: LookingCommand,
  signal: AbortSignal,
  onObjection: (objection: string) => Promise<Authorization>,
  decision: Decision = { decision: "looking", asked: false },
): Promise<Authorization> {
  async function decide(objection: string | undefined): Promise<Authorization> {
    return objection
      ? await onObjection(objection)
      : { plan: await call.plan(signal, { looking: script }), ...decision };
  }
  // A rule vouches for its programs, so their conditions count only here.
  const all = { ...reads, calls: [...conditions, ...reads.calls] };
  const plainFiles = plainFilesOf(all, call.path);
  if (!plainFiles) return await decide(await objectionOn(place, call, all, signal));
  return { plan: await call.plan(signal, { looking: script, plainFiles }), ...decision, reconsider: decide };
}

/** No answer of the user's lets a command do more than look, as no answer lets a file be written. */
async function authorizeReadOnly(place: Workspace, call: ToolCall, options: AuthorizeOptions): Promise<Authorization> {
  const refusal = (reason: string) =>
    new NotAllowed(
      "read-only",
      `refused: ${place.scope.hostName} is read-only, where only commands that are known only to look can run: ${reason}`,
    );
  const looking = lookingCommandOf(place, call);
  if (looking instanceof MayDoMore) throw refusal(looking.message);
  const cautions = cautionsFor(place, call, options, { switches: false });
  const decision = cautions.length > 0 ? await ask(place, { call, cautions }, options) : undefined;
  const refuse = (objection: string) => Promise.reject(refusal(objection));
  return await authorizeLooking(place, call, looking, options.signal, refuse, decision);
}

/** What is asked about in every mode, and every time. */
function cautionsFor(
  { toolbox: { environment } }: Workspace,
  call: ToolCall,
  options: AuthorizeOptions,
  { switches = true } = {},
): string[] {
  const command = call.command!;
  const variables = environment.variables;
  const used = [...command.matchAll(/\$\{?(\w+)/g)].map(([, name]) => variables.get(name!) ?? "");
  const own = tryLooking(command, variables) instanceof MayDoMore ? [command] : [];
  const texts = switches && !call.sudo ? [...own, ...environment.functionsNamedIn(command), ...used] : [];
  const typed = texts.map(findUserSwitch).find(Boolean);
  return [
    ...call.sudo ? [AS_ROOT] : typed ? [`may run as root or another user, through ${typed}`] : [],
    ...options.holdsSecret ? [HOLDS_SECRET] : [],
  ];
}

/** The command as it would run unasked, or the reason that it cannot. Touches nothing. */
export function lookingCommandOf(
  { scope, toolbox }: Workspace,
  call: Pick<ToolCall, "command" | "background">,
): LookingCommand | MayDoMore {
  if (!scope.settings.allow_looking) return new MayDoMore("`allow_looking` is off");
  if (call.background) return new MayDoMore("a background job leaves files");
  return tryLooking(call.command!, toolbox.environment.variables);
}

function objectionOn({ toolbox }: Workspace, call: ToolCall, reads: Reads, signal: AbortSignal) {
  const variables = lookingVariables(toolbox.environment.loginVariables, call.sudo);
  return objectionTo(call.host, reads, { directory: call.path, variables, signal });
}

/** These can print whatever lies below a directory, and below the working directory without being told. */
const DESCENDS = /^(rg|ag|ack|u?r?grep|[ezf]grep|xargs|diff|tar|zip|cpio|pax|rsync|s?cp)$/;

/**
 * If a rule allows the command, what it may read: a rule such as `grep *` must not open what the read tool would ask
 * about. Of a program that is not known, any word or the end of one may be a file, as in `-f.env` and `if=.env`.
 */
function readsByRule({ scope, toolbox }: Workspace, command: string): Reads | undefined {
  const parts = plainPipeline(command);
  if (!parts || !allowsPipeline(scope.settings.allow, parts)) return undefined;
  const reads: Reads = { files: [], trees: [], names: [], calls: [] };
  for (const [typed, ...texts] of parts) {
    const name = typed!.split("/").at(-1)!;
    const known = tryLooking(quote(name, ...texts), toolbox.environment.variables);
    if (!(known instanceof MayDoMore)) {
      for (const kind of ["files", "trees", "names", "calls"] as const) {
        reads[kind].push(...known.reads[kind] as never[]);
      }
      continue;
    }
    const values = [
      ...new Set(texts.flatMap((text) => [text, text.replace(/^.*[=:@]/, ""), text.replace(/^-\w/, "")])),
    ];
    const words = values.filter(Boolean).map((value): ShellWord => ({ value }));
    const descends = DESCENDS.test(name) || (name === "git" && texts.includes("grep")) ||
      (name === "find" && texts.some((text) => /^-(exec|ok)/.test(text)));
    if (descends) reads.trees.push(...words, { value: "." });
    else reads.files.push(...words);
    reads.names.push(
      ...values.filter((value) => /[./]/.test(value) && namesCredentials(value)).map((value) =>
        isCredentialFile(value) ? value : `${value}/*`
      ),
    );
  }
  return reads;
}

/** A job that this conversation started was approved then, and stopping it takes back no more than that. */
export async function authorizeJobs(
  place: Workspace,
  call: ToolCall,
  options: AuthorizeOptions,
): Promise<Authorization> {
  const stops = call.access !== "read";
  const foreign = stops && place.mode !== "auto" && !place.toolbox.startedJob(call.job!.id ?? "");
  const cautions = [...call.sudo ? [AS_ROOT] : [], ...foreign ? ["this conversation did not start that job"] : []];
  const decision = cautions.length > 0
    ? await ask(place, { call, cautions }, options, call.sudo ? [] : [`stop ${call.job!.id}`])
    : { decision: !stops ? "reading" : place.mode === "auto" ? "auto" : "its own job", asked: false };
  return { plan: await call.plan(options.signal), ...decision };
}
