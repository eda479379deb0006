// The main job with nothing scripted: a real sshd, a real Ollama, and SmolLM2 with 360 million parameters.
// It runs where REAL_MODELS names a directory for the download. `scripts/dev eval` is what measures answers.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { MODEL_SERVERS, startModelServer } from "./lab/model_server.ts";
import { must } from "./lab/process.ts";
import { startServer } from "./lab/server.ts";

const REAL_MODELS = Deno.env.get("REAL_MODELS");
const ERROR = "nginx: [emerg] bind() to 0.0.0.0:8443 failed (98: Address already in use)\n";

Deno.test("a real model explains an error that was piped on a server", { ignore: !REAL_MODELS }, async () => {
  const signal = AbortSignal.timeout(15 * 60_000);
  await using ollama = await startModelServer("ollama", {
    args: () => ["serve"],
    ready: "/api/tags",
    env: { OLLAMA_MODELS: REAL_MODELS },
  });
  await must([new URL("../scripts/small_model", import.meta.url).pathname, "360M"], {
    env: { ...Deno.env.toObject(), OLLAMA_HOST: ollama.url, PATH: `${MODEL_SERVERS}:${Deno.env.get("PATH")}` },
    signal,
  });
  await using server = await startServer();
  // So small a model may repeat itself for ever, and Ollama's threads spin on a busy machine.
  const options = String.raw`{ num_thread = 1, stop = ["\n\n", "<|im_end|>"] }`;
  const config = `[providers.ollama]\nendpoint = "${ollama.url}"\nmodel = "smollm2:360m"\ntemperature = 0\n` +
    `max_tokens = 500\nextra_body = { options = ${options} }`;
  await using client = makeClient({ server, config });

  const { status, stdout, stderr } = await client.run(["web1", "explain which port is taken"], {
    stdin: ERROR,
    signal,
  });
  assert.deepEqual([status, stderr], [0, ""]);
  // The input has no such words, so a model that only repeats it fails.
  assert.match(stdout, /port\b.*8443|8443.*\bport/is);
  const { total } = JSON.parse((await client.run(["stats", "--json"])).stdout);
  assert.ok(total.inputTokens > 50 && total.outputTokens > 5, JSON.stringify(total));
});
