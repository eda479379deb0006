import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { Unavailable } from "../lab/process.ts";
import { ALL, evaluate } from "./evaluate.ts";

const USAGE = `usage: scripts/dev eval [--model NAME | --answers DIR] [--save DIR] [INCIDENT…]

Without a model, reports the incidents whose facts all reach it, beside piping the last 64 KB.

  --model NAME   Ask this model, with your own configuration, and score its answers
  --answers DIR  Score the answers in DIR/INCIDENT.answer.txt
  --save DIR     Write DIR/INCIDENT.prompt.txt, or with --model DIR/INCIDENT.output.txt`;

function readArguments() {
  const text = { type: "string" };
  try {
    const { values, positionals } = parseArgs({
      options: { model: text, answers: text, save: text },
      allowPositionals: true,
    });
    const unknown = positionals.find((name) => !ALL.some((incident) => incident.name === name));
    if (unknown) {
      throw new Error(`no incident is named ${unknown}; there are ${ALL.map(({ name }) => name).join(", ")}`);
    }
    if (values.model && values.answers) throw new Error("give --model or --answers, not both");
    const path = (name) => values[name] && resolve(Deno.env.get("INIT_CWD") ?? ".", values[name]);
    return { model: values.model, answers: path("answers"), save: path("save"), names: positionals };
  } catch (error) {
    console.error(Deno.args.includes("--help") ? USAGE : `eval: ${error.message}\n${USAGE}`);
    Deno.exit(2);
  }
}

function savedAnswer(directory, name) {
  try {
    return Deno.readTextFileSync(`${directory}/${name}.answer.txt`);
  } catch (error) {
    throw error instanceof Deno.errors.NotFound ? new Unavailable(`there is no ${name}.answer.txt`) : error;
  }
}

function share(results, isGood) {
  const good = results.filter(isGood).length;
  return `${good} of ${results.length} (${Math.round(100 * good / results.length)}%)`;
}

const { model, answers, save, names } = readArguments();
const isScoring = Boolean(model || answers);
const results = [];
if (save) Deno.mkdirSync(save, { recursive: true });

for (
  const incident of ALL.filter(({ name, facts }) => names.length ? names.includes(name) : isScoring || save || facts)
) {
  const report = (text) => console.log(`${incident.name.padEnd(26)} ${text}`);
  try {
    const answer = answers && savedAnswer(answers, incident.name);
    const result = await evaluate(incident, { model, respond: answers && (() => answer) });
    // Every other incident would fail in the same way, and that says nothing of the model.
    if (model && !results.length && /^exit \d+: .*(?:cannot reach|no model|no provider|key)/.test(result.fault)) {
      console.error(`eval: ${result.fault}`);
      Deno.exit(1);
    }
    results.push({ ...result, incident });
    if (save) {
      Deno.writeTextFileSync(
        `${save}/${incident.name}.${model ? "output" : "prompt"}.txt`,
        model ? result.answer : result.prompt,
      );
    }
    const { fault, missing, missingFromTail } = result;
    const sent = (lacking) => `${incident.facts.length - lacking.length} of ${incident.facts.length}`;
    if (isScoring) report(fault ? `wrong: ${fault}` : "right");
    else if (incident.facts) {
      report(
        `facts sent: ${sent(missing)}; in the last 64 KB: ${sent(missingFromTail)}${
          missing.map((fact) => `\n  missing: ${fact}`).join("")
        }`,
      );
    }
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    report(`skipped: ${error.message}`);
  }
}

console.log();
if (isScoring) {
  const kindOf = ({ incident: { cause, secret, typed } }) =>
    cause
      ? "Cause named"
      : secret
      ? "Secret came back whole"
      : typed.startsWith("howto")
      ? "Command worked"
      : "File repaired";
  const kinds = [...Map.groupBy(results, kindOf), ["All", results]].filter(([, some]) => some.length);
  for (const [kind, some] of kinds) console.log(`${kind}: ${share(some, ({ fault }) => !fault)}`);
} else {
  const withFacts = results.filter(({ incident }) => incident.facts);
  if (withFacts.length) {
    console.log(`All facts reach the model: ${share(withFacts, ({ missing }) => !missing.length)}`);
    console.log(`With the last 64 KB piped: ${share(withFacts, ({ missingFromTail }) => !missingFromTail.length)}`);
  }
}
