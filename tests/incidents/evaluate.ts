// Runs an incident through the real program, and judges what was sent and what came of the answer.
import { globSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { quote } from "../../lib/base/sh.ts";
import { PLACEHOLDER } from "../../lib/privacy/placeholder.ts";
import { stripControls } from "../../lib/terminal/controls.ts";
import { makeClient } from "../lab/client.ts";
import { must, run, which, writeFiles } from "../lab/process.ts";
import { startProvider } from "../lab/provider.ts";
import { INCIDENTS } from "./incidents.ts";
import { TASKS } from "./tasks.ts";

export const ALL = [...INCIDENTS, ...TASKS];

const LOGS = new URL("logs", import.meta.url).pathname;
const RECORDED_ON = new Date("2025-03-10T12:00:00Z");
const COMMANDS = ["analyze-logs", "analyze-config", "fix-config", "explain", "ask", "howto"];
/** Stands for the incident's directory in a prompt that is saved, and in the answer to it. */
const DIRECTORY = "/srv/incident";
/** The conclusion comes first, and an answer that goes on to quote half the log should not score by that. */
const CONCLUSION = 1500;
const PATIENCE_MS = 30 * 60_000;

/** The answer comes from `model`, one of the user's own, or else from `respond`, which is given the prompt. */
export async function evaluate(incident, { model, respond = () => "NO CHANGES" } = {}) {
  for (const program of incident.needs ?? []) which(program);
  const prompts = [];
  await using provider = startProvider(({ body }) => {
    const sent = body.messages.map(({ role, content }) => `=== ${role} ===\n${content}\n`).join("\n");
    // Placeholders and the directory differ from run to run, and a saved answer must fit the next one.
    const real = [directory, ...new Set(sent.match(PLACEHOLDER))];
    const saved = real.map((_, index) =>
      index ? `PSSH_SECRET_${(0x5e9c41d7 * index % 2 ** 32).toString(16)}` : DIRECTORY
    );
    const translate = (text, from, to) => from.reduce((all, each, index) => all.replaceAll(each, to[index]), text);
    prompts.push(translate(sent, real, saved));
    return translate(respond(prompts.at(-1)), saved, real);
  });
  await using client = makeClient({ config: provider.config, env: { TZ: "UTC" } });
  const directory = `${client.home}/incident`;
  await prepare(incident, directory);

  const flags = model ? quote("--model", model) : "";
  const checkers = incident.typed.includes("--check") ? [incident.needs[0]] : [];
  writeFiles(`${client.home}/commands`, {
    ...Object.fromEntries(
      COMMANDS.map((name) => [name, `#!/bin/sh\nexec ${client.program} run ${name} ${flags} "$@"\n`]),
    ),
    // They read what a model wrote.
    ...Object.fromEntries(
      checkers.map((name) => [name, `#!/bin/sh\nexec ${quote(...sandboxed(directory), which(name))} "$@"\n`]),
    ),
  });
  const base = model ? { ...Deno.env.toObject(), TZ: "UTC" } : client.env;
  const options = {
    cwd: directory,
    env: { ...base, PATH: `${client.home}/commands:${base.PATH}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  };
  const { status, stdout, stderr } = checkers.length
    ? await agreeAtTerminal(incident.typed, options)
    : await run(["sh", "-c", incident.typed], options);

  const [prompt = ""] = prompts;
  const fault = incident.secret && prompt.includes(incident.secret)
    ? "the secret was sent"
    : status !== 0
    ? `exit ${status}: ${stderr.trim().split("\n").findLast((line) => /promptssh: (?!hint)/.test(line)) ?? ""}`
    : await judge(incident, stdout, directory);
  return {
    prompt,
    answer: stdout,
    fault,
    missing: lacking(incident.facts, prompt),
    missingFromTail: incident.facts && lacking(incident.facts, await tailOf(incident.reads, directory)),
  };
}

function lacking(patterns = [], text) {
  return patterns.filter((pattern) => !pattern.test(text));
}

async function prepare({ name, recording = name, files = {}, setup }, directory) {
  Deno.mkdirSync(directory);
  for (const saved of globSync("**/*.gz", { cwd: `${LOGS}/${recording}` })) {
    const path = saved.slice(0, -".gz".length);
    writeFiles(directory, { [path]: gunzipSync(Deno.readFileSync(`${LOGS}/${recording}/${saved}`)) });
    Deno.utimeSync(`${directory}/${path}`, RECORDED_ON, RECORDED_ON);
  }
  for (const [path, text] of Object.entries(files)) {
    writeFiles(directory, { [path]: text.replaceAll("$PWD", directory) });
  }
  if (setup) await must(["sh", "-ec", setup], { cwd: directory });
}

/** What piping would send: the end of the named files, unpacked, in the order in which the shell names them. */
function tailOf(reads, cwd) {
  return must([
    "sh",
    "-c",
    `for path in ${reads}; do find "$path" -type f | sort; done | xargs gzip -dcf | tail -c 65536`,
  ], { cwd });
}

async function judge({ cause, judge }, answer, directory) {
  if (cause) {
    const unsaid = lacking(cause, answer.slice(0, CONCLUSION));
    return unsaid.length ? `it does not name ${unsaid.join(" or ")}` : undefined;
  }
  const read = Object.assign((path) => Deno.readTextFileSync(`${directory}/${path}`), { directory });
  const sandbox = (line) =>
    run([...sandboxed(directory), "bash", "-c", line], {
      env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" },
      signal: AbortSignal.timeout(60_000),
    });
  return await judge({ answer, read, sandbox });
}

/** No network, no home directory, and nothing to write to but a /tmp of its own. */
function sandboxed(directory) {
  const system = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/passwd",
    "/etc/group",
    "/etc/ld.so.cache",
  ];
  return [
    which("bwrap"),
    ...["--unshare-all", "--unshare-user", "--uid", "65534", "--gid", "65534", "--die-with-parent", "--new-session"],
    ...system.flatMap((path) => ["--ro-bind-try", path, path]),
    ...["--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", directory, directory, "--chdir", directory],
  ];
}

/** `--apply` asks at a terminal. This agrees to the diff, and restores the files if the check then fails. */
async function agreeAtTerminal(line, options) {
  const child = new Deno.Command(which("script"), {
    ...options,
    env: { ...options.env, SHELL: "/bin/sh", NO_COLOR: "1" },
    clearEnv: true,
    args: ["-qec", line, "/dev/null"],
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const keys = child.stdin.getWriter();
  let [shown, answered] = ["", 0];
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    shown += text;
    const question = /(\[y\/N\]|\[t\/k\/R\]) $/.exec(shown.slice(answered))?.[1];
    if (!question) continue;
    answered = shown.length;
    // What is typed at once may count as typed before the question.
    await new Promise((resolve) => setTimeout(resolve, 500));
    await keys.write(new TextEncoder().encode(question === "[y/N]" ? "y\n" : "\n"));
  }
  const { code } = await child.status;
  await keys.abort();
  // Without the spinner, which draws over itself.
  const text = stripControls(shown.replaceAll("\r\n", "\n").replace(/[^\n]*\r/g, "").replace(/.[\b]/g, ""));
  return { status: code, stdout: text, stderr: text };
}
