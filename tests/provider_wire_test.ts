// What the program does between itself and a provider: certificates, floods, and the record in PROMPTSSH_DEBUG.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { events } from "./lab/gateway.ts";
import { LINUX, run } from "./lab/process.ts";
import { API_KEY, startProvider } from "./lab/provider.ts";

const prompts = { hi: "Hello there" };

Deno.test("a private certificate authority is trusted through SSL_CERT_FILE or SSL_CERT_DIR", async () => {
  const settings = "[req]\ndistinguished_name = req\n[authority]\nbasicConstraints = critical, CA:true\n" +
    "[model]\nsubjectAltName = IP:127.0.0.1\n";
  await using client = makeClient({ prompts, files: { settings } });
  const { status, stderr } = await client.sh(`set -e
    mkdir authorities
    request='openssl req -newkey rsa:2048 -nodes -config settings'
    $request -x509 -subj /CN=authority -keyout authority.key -out authorities/own.pem -extensions authority
    $request -subj /CN=model -keyout model.key -out model.csr
    openssl x509 -req -sha256 -in model.csr -CA authorities/own.pem -CAkey authority.key -set_serial 1 \\
      -extfile settings -extensions model -out model.pem`);
  assert.equal(status, 0, stderr);
  const [cert, key] = ["pem", "key"].map((type) => Deno.readTextFileSync(`${client.home}/model.${type}`));
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, cert, key, onListen() {} },
    () => events({ choices: [{ delta: { content: "Trusted." }, finish_reason: "stop" }] }),
  );
  const own = { PROMPTSSH_OWN_ENDPOINT: `https://127.0.0.1:${server.addr.port}/v1`, PROMPTSSH_OWN_MODEL: "m" };
  const hi = (env) => client.run(["run", "hi", "-m", "own"], { env: { ...own, ...env } });
  assert.match((await hi({})).stderr, /cannot reach.*certificate.*\n.*SSL_CERT_FILE=FILE/);
  assert.match((await hi({ SSL_CERT_FILE: "absent.pem" })).stderr, /SSL_CERT_FILE.*names no readable file/);
  assert.equal((await hi({ SSL_CERT_FILE: `${client.home}/authorities/own.pem` })).stdout, "Trusted.\n");
  assert.equal((await hi({ SSL_CERT_DIR: `/absent:${client.home}/authorities` })).stdout, "Trusted.\n");
});

Deno.test("a provider that floods cannot take the program past 200 MB", { ignore: !LINUX }, async (test) => {
  await using model = startProvider();
  await using client = makeClient({ config: model.config, prompts });
  const delta = (delta) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`;
  const floods = {
    "long pieces": ["", delta({ content: "word ✓ ".repeat(9000) })],
    "single letters": ["", delta({ content: "a" }).repeat(1000)],
    "one endless line": ["data: ", "x".repeat(65_536)],
    "one endless event": ["", "data: x\n".repeat(8000)],
    "an endless body": ['{"choices":[', "{},".repeat(20_000)],
    "reasoning": ["", delta({ reasoning_content: "hm ".repeat(20_000) })],
    "calls": ["", delta({ tool_calls: Array(1000).fill({ function: { name: "a" } }) })],
  };
  for (const [name, [start, piece]] of Object.entries(floods)) {
    await test.step(name, async () => {
      const [first, bytes] = [start + piece, piece].map((text) => new TextEncoder().encode(text));
      const source = { start: (queue) => queue.enqueue(first), pull: (queue) => queue.enqueue(bytes) };
      model.script = () => new Response(new ReadableStream(source));
      // The peak of a child that has ended is known only to its parent's wait.
      const measure = "import resource, subprocess, sys\n" +
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)\n" +
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)";
      const { stdout, stderr } = await run(["python3", "-c", measure, client.program, "run", "hi"], {
        env: client.env,
      });
      assert.match(stderr, /^promptssh: the answer of openai\/scripted has no end\n/);
      assert.ok(Number(stdout) < 200, `${stdout.trim()} MB`);
    });
  }
});

Deno.test("PROMPTSSH_DEBUG has each request's status, and no key, input or answer", async () => {
  await using model = startProvider([{ status: 503, text: "Hello there" }, "Private answer."]);
  await using client = makeClient({ config: model.config, prompts });
  await client.run(["run", "hi"], { env: { PROMPTSSH_DEBUG: `${client.home}/debug` } });
  const log = Deno.readTextFileSync(`${client.home}/debug`);
  assert.match(log, /request to openai, \d+ ms: POST .*HTTP 503.*asked again.*HTTP 200.*ended after \d+ bytes/s);
  assert.doesNotMatch(log, new RegExp(`${API_KEY}|Hello there|Private`));
});
