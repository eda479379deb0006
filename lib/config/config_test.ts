import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Failure } from "../base/failure.ts";
import { matchesGlob } from "../base/glob.ts";
import { loadConfig, parseConfig, withoutCredentials } from "./config.ts";
import { hostSettings, namedHosts } from "./hosts.ts";
import starter from "./starter.toml" with { type: "text" };

/** Every key that promptcmd knows. */
const PROMPTCMD = `[create]
no_enable = true
force = false
[import]
enable = true
force = false
[providers]
default = "ollama/gpt-oss:20b"
model = "m"
temperature = 1.0
max_tokens = 1000
cache_ttl = 0
stream = true
system = """one
two"""
[providers.anthropic]
api_key = "key-a"
[providers.anthropic.sql-helper]
system = "SQL only."
[providers.ollama]
endpoint = "http://127.0.0.1:11434"
[groups.mixed]
providers = ["anthropic", { name = "ollama", weight = 5 }, { name = "sql-helper" }]
[[ssh]]
host = "h"
user = "u"
shell = "bash"
channel = "fifosingle"
bash_method = "rc"
motd = false
remote_socket = { path = "/tmp/", random = true }
remote_ports = { start = 50000, end = 50100 }
local_ports = { start = 50000, end = 50100 }
`;

function loadBytes(content) {
  const file = Deno.makeTempFileSync();
  try {
    Deno.writeFileSync(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
    return loadConfig(file);
  } finally {
    Deno.removeSync(file);
  }
}

Deno.test("a promptcmd config loads unchanged", () => {
  const config = parseConfig(PROMPTCMD);
  assert.equal(config.defaultModel, "ollama/gpt-oss:20b");
  assert.equal(config.providers.get("anthropic").variants.get("sql-helper").system, "SQL only.");
  assert.deepEqual(config.groups.get("mixed").map(({ weight }) => weight), [1, 5, 1]);
  assert.deepEqual(config.ssh, [{ host: "h", user: "u", shell: "bash", channel: "fifo", motd: false }]);
});

Deno.test("a BOM, CRLF, indentation and a missing last newline change nothing", () => {
  const indented = PROMPTCMD.replace(/^(?=\w+ =)/gm, "\t");
  for (
    const text of [
      `\ufeff${PROMPTCMD}`,
      PROMPTCMD.replaceAll("\n", "\r\n"),
      PROMPTCMD.replaceAll("\n", "\r"),
      PROMPTCMD.trim(),
      indented,
    ]
  ) {
    assert.deepEqual(loadBytes(text), parseConfig(PROMPTCMD));
  }
  assert.throws(() => loadBytes(new Uint8Array([0xff, 0xfe, 0x23, 0])), /is not UTF-8/);
});

Deno.test("no file is an empty config, and so is the starter, whose examples are valid", () => {
  assert.deepEqual(loadConfig("/nonexistent/config.toml"), parseConfig(starter));
  assert.equal(parseConfig(starter.replace(/^# (?=\[|\w+ =)/gm, "")).ssh[0].model, "ollama");
});

Deno.test("a mistake names its line and its cause, and never a value", () => {
  const cases = {
    '[providers.openai]\napi_key = "hush"\n\ntemprature = 1': /:4: unknown key "temprature".*nearest is "temperature"/,
    '[[ssh]]\nhost = "a"\n[[ssh]]\nprompts = [\n"a",\n]\nModel = "x"': /:7: unknown key "Model" in ssh.*"model"/,
    '# x\n[provider.openai]\napi_key = "hush"': /:2: unknown key "provider"; the nearest is "providers"/,
    '[providers.antropic]\napi_key = "hush"': /:1: unknown provider "antropic"; the nearest is "anthropic"/,
    '[providers.openai.terse]\nsytem = "hush"': /:2: .*nearest is "system"/,
    '[providers.openai]\n[providers.openai.header]\nX-Key = "hush"':
      /:3: unknown key "X-Key" in providers.openai.header/,
    '[providers]\napi_key = "hush"': /:2: .*api_key.*\n.*\[providers.NAME\]/,
    '[providers]\nstream = "hush"': /:2: providers.stream must be true or false/,
    '[providers.x]\nendpoint = "https://me:hush@x/v1"': /:2: .*no user or password/,
    '[providers.x]\nendpoint = "http://x"\nheaders = { "a b" = "hush" }': /:3: .*no name for a header/,
    '[ssh]\nhost = "a"': /:1: ssh must be written \[\[ssh\]\]/,
    '[[ssh]]\nhost = "a, b"': /:2: ssh.host must be one host/,
    '[[ssh]]\nagent = "hush"': /:2: ssh.agent must be one of off, read-only, ask, auto/,
    "[groups.g]\nproviders = []": /:1: groups.g lists no providers/,
    "[privacy]\npatterns = ['hush(']": /:2: pattern 1 .* no regular expression/,
    '[providers]\ntemperature = "0.2"': /:2: .*must be a number, 0 or more, without quotes/,
    "[providers]\ntemperature\u00a0= 1": /:2: invalid TOML.*\n.*no-break/,
    "```toml\n[providers]\n```": /:1: invalid TOML.*\n.*fence/,
    "[providers.openai]\napi_key = hush": /:2: invalid TOML/,
    "[providers.openai]\napi_key = “hush”": /:2: invalid TOML.*\n.*straight/,
  };
  for (const [text, pattern] of Object.entries(cases)) {
    assert.throws(() => parseConfig(text), (error) => {
      assert.match(`${error.message}\n${error.hint}`, pattern);
      assert.doesNotMatch(error.message, /hush/);
      return true;
    });
  }
});

Deno.test("a damaged config loads or gives a Failure with a line", async () => {
  const place = fc.nat(PROMPTCMD.length);
  await fc.assert(
    fc.property(place, fc.nat(20), fc.string({ maxLength: 3 }), (at, cut, added) => {
      try {
        parseConfig(PROMPTCMD.slice(0, at) + added + PROMPTCMD.slice(at + cut));
      } catch (error) {
        assert.ok(error instanceof Failure && /^config.toml:\d+: /.test(error.message), error);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("[[ssh]] entries rank by host, then user, then place; lists replace", () => {
  const config = parseConfig(`
    [[ssh]]\nhost = "web-1"\nshell = "exact"\nprompts = ["ask"]
    [[ssh]]\nhost = "web-*"\nuser = "admin"\nshell = "glob and user"\npath = "glob and user"
    [[ssh]]\nhost = "web-*"\npath = "glob"\nmodel = "first"\nprompts = ["explain"]
    [[ssh]]\nhost = "*.example.com"\nmodel = "later"
    [[ssh]]\nuser = "admin"\nmodel = "no host"\nmotd = false`);
  const { shell, path, model, motd, prompts } = hostSettings(config, {
    names: ["WEB-1", "a.example.com."],
    user: "admin",
  });
  assert.deepEqual([shell, path, model, motd, prompts], ["exact", "glob and user", "later", false, ["ask"]]);
  assert.equal(hostSettings(config, { names: ["web-2"], user: "root" }).path, "glob");
  assert.equal(hostSettings(config, { names: ["db"] }).max_input_bytes, 8_388_608);
  assert.deepEqual(namedHosts(config).map(({ name }) => name), ["web-1"]);
});

Deno.test("a glob matches as its regular expression would", async () => {
  const word = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  await fc.assert(
    fc.property(
      word("a", "b", "*", "?"),
      word("a", "b", "*"),
      (glob, text) =>
        matchesGlob(glob, text) === new RegExp(`^${glob.replaceAll("?", ".").replaceAll("*", ".*")}$`).test(text),
    ),
    { seed: 1, numRuns: 1000 },
  );
});

Deno.test("what is shown of a config holds no credential", () => {
  const shown = withoutCredentials(
    `# hush\n[providers]\nx = { endpoint = "http://x/v1?key=hush", api_key = """\nhush""" }
    [providers.openai]\nmodel = "m"\napi_key_command = "echo hush"\n[providers.openai.headers]\nX-Key = "hush"`,
  );
  assert.doesNotMatch(shown, /hush/);
  assert.match(shown, /model = "m"/);
});
