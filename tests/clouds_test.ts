// Claude on Bedrock, Vertex and Foundry, through the makers' own packages. Every address in here is on loopback.
import assert from "node:assert/strict";
import { createHash, createHmac } from "node:crypto";
import { bedrockStream, claudeAnswer, claudeEvents } from "./lab/claude.ts";
import { makeClient } from "./lab/client.ts";
import { writeFiles } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";

/** Where their credentials fail, the clouds' libraries would ask the machine's metadata service. */
const NO_METADATA = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ENDPOINT_URL: "http://127.0.0.1:1",
  HTTPS_PROXY: "http://127.0.0.1:1",
  NO_PROXY: "127.0.0.1",
  METADATA_SERVER_DETECTION: "none",
  GCE_METADATA_HOST: "127.0.0.1:1",
};
const ANSWERED = { status: 0, stdout: "From Claude.\n", stderr: "" };

function cloudClient(config, files) {
  const env = { ...NO_METADATA, ANTHROPIC_API_KEY: "for-anthropic", ANTHROPIC_CUSTOM_HEADERS: "X-Own: for-anthropic" };
  const client = makeClient({ config, files, env, prompts: { hi: "Hello" } });
  return Object.assign(client, {
    async hi(env) {
      const { status, stdout, stderr } = await client.run(["run", "hi"], { env });
      return { status, stdout, stderr };
    },
  });
}

function assertNothingOfAnthropics({ requests }) {
  assert.doesNotMatch(JSON.stringify(requests.map(({ headers }) => [...headers])), /for-anthropic|stainless/);
}

/** AWS Signature Version 4, worked out from what arrived. */
function assertSigned({ path, headers, body }, accessKey, secret, region) {
  const [, key, scope, names, signature] = /Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/
    .exec(headers.get("authorization"));
  const hash = (text) => createHash("sha256").update(text).digest("hex");
  const sign = (key, text) => createHmac("sha256", key).update(text).digest();
  const lines = names.split(";").map((name) => `${name}:${headers.get(name)}\n`).join("");
  const request = [
    "POST",
    path.split("/").map(encodeURIComponent).join("/"),
    "",
    lines,
    names,
    hash(JSON.stringify(body)),
  ];
  const text = ["AWS4-HMAC-SHA256", headers.get("x-amz-date"), scope, hash(request.join("\n"))].join("\n");
  const expected = [...scope.split("/"), text].reduce(sign, `AWS4${secret}`).toString("hex");
  assert.deepEqual([key, scope.split("/").slice(1, 3), signature], [accessKey, [region, "bedrock"], expected]);
}

Deno.test("Bedrock", async (test) => {
  const answer = () => bedrockStream(claudeEvents(["From Claude."]));
  await using aws = startProvider(answer);
  await using client = cloudClient(`[providers.bedrock]\nendpoint = "${new URL(aws.url).origin}"`, {
    ".aws/credentials": "[default]\naws_access_key_id = AKIAFILE\naws_secret_access_key = from-file\n",
    ".aws/config":
      "[default]\r\nregion = eu-west-1\r\n[profile helper]\nregion=us-west-2\ncredential_process = aws-helper\n" +
      "[profile broken]\nregion = us-west-2\ncredential_process = echo hush\n",
    "bin/aws-helper":
      `#!/bin/sh\necho '{"Version":1,"AccessKeyId":"ASIAHELPER","SecretAccessKey":"helped","SessionToken":"t"}'\n`,
  });

  await test.step("signs with the default profile, in its region, for a model that stays in Europe", async () => {
    assert.deepEqual(await client.hi(), ANSWERED);
    assertSigned(aws.requests.at(-1), "AKIAFILE", "from-file", "eu-west-1");
    assert.match(aws.requests.at(-1).path, /^\/model\/eu\.anthropic\.claude-[\w-]+\/invoke-with-response-stream$/);
    assert.ok(aws.requests.at(-1).body.anthropic_version);
  });
  await test.step("or with AWS_PROFILE's helper, the environment's keys, or an API key", async () => {
    assert.deepEqual(await client.hi({ AWS_PROFILE: "helper" }), ANSWERED);
    assertSigned(aws.requests.at(-1), "ASIAHELPER", "helped", "us-west-2");
    const env = { AWS_ACCESS_KEY_ID: "AKIAENV", AWS_SECRET_ACCESS_KEY: "from-env", AWS_REGION: "ap-south-1" };
    assert.deepEqual(await client.hi(env), ANSWERED);
    assertSigned(aws.requests.at(-1), "AKIAENV", "from-env", "ap-south-1");
    assert.deepEqual(await client.hi({ AWS_BEARER_TOKEN_BEDROCK: "bedrock-key" }), ANSWERED);
    assert.equal(aws.requests.at(-1).headers.get("authorization"), "Bearer bedrock-key");
  });
  await test.step("or with a single sign-on, or a role that the profile assumes", async () => {
    const [expiration, startUrl] = [new Date(Date.now() + 3_600_000), "https://sso.invalid/start"];
    const fields = `<AccessKeyId>ASIAROLE</AccessKeyId><SecretAccessKey>assumed</SecretAccessKey>` +
      `<SessionToken>t</SessionToken><Expiration>${expiration.toISOString()}</Expiration>`;
    const roleCredentials = {
      accessKeyId: "ASIASSO",
      secretAccessKey: "signed-on",
      sessionToken: "t",
      expiration: +expiration,
    };
    await using identity = startProvider(({ path }) =>
      path === "/federation/credentials" ? Response.json({ roleCredentials }) : new Response(
        `<AssumeRoleResponse><AssumeRoleResult><Credentials>${fields}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
      )
    );
    writeFiles(client.home, {
      "more-profiles":
        `[profile sso]\nregion = us-east-2\nsso_session = work\nsso_account_id = 1\nsso_role_name = ops\n` +
        `[sso-session work]\nsso_region = us-east-1\nsso_start_url = ${startUrl}\n` +
        "[profile role]\nregion = us-east-2\nrole_arn = arn:aws:iam::1:role/ops\nsource_profile = default\n",
      [`.aws/sso/cache/${createHash("sha1").update("work").digest("hex")}.json`]: JSON.stringify({
        accessToken: "a",
        expiresAt: expiration,
      }),
    });
    const env = { AWS_CONFIG_FILE: `${client.home}/more-profiles`, AWS_ENDPOINT_URL: new URL(identity.url).origin };
    for (const [AWS_PROFILE, ...keys] of [["sso", "ASIASSO", "signed-on"], ["role", "ASIAROLE", "assumed"]]) {
      assert.deepEqual(await client.hi({ ...env, AWS_PROFILE }), ANSWERED);
      assertSigned(aws.requests.at(-1), ...keys, "us-east-2");
    }
  });
  await test.step("throttling within the stream is tried again", async () => {
    const before = aws.requests.length;
    const throttled = bedrockStream([{ exception: "throttlingException", message: "Too many tokens, please wait." }]);
    aws.script = (_, index) => index === before ? throttled : answer();
    assert.deepEqual(await client.hi(), ANSWERED);
    assert.equal(aws.requests.length, before + 2);
  });
  await test.step("credentials that have expired are fetched again", async () => {
    const before = aws.requests.length;
    aws.script = (_, index) => index === before ? { status: 403, text: "The security token is expired" } : answer();
    assert.deepEqual(await client.hi({ AWS_PROFILE: "helper" }), ANSWERED);
  });
  await test.step("a damaged stream is the provider's fault", async () => {
    const bytes = (await answer().bytes()).slice(0, 30);
    aws.script = () => new Response(bytes, { headers: answer().headers });
    const { status, stderr } = await client.hi();
    assert.equal(status, 1);
    assert.match(stderr, /^promptssh: the answer was cut off: .*bedrock/m);
  });
  await test.step("credentials that cannot be had are named, and their helper is not quoted", async () => {
    const { status, stderr } = await client.hi({ AWS_PROFILE: "broken" });
    assert.equal(status, 1);
    assert.match(
      stderr,
      /^promptssh: the AWS credentials for bedrock\/\S+ could not be had\n.*aws sts get-caller-identity.*\n$/,
    );
  });
  assertNothingOfAnthropics(aws);
});

Deno.test("Vertex", async (test) => {
  await using google = startProvider(({ path }) =>
    path === "/token" ? Response.json({ access_token: "exchanged", expires_in: 3600 }) : claudeAnswer(["From Claude."])
  );
  await using client = cloudClient(`[providers.vertex]\nendpoint = "${google.url}"\nregion = "europe-west1"`);
  const identity = {
    type: "external_account",
    audience: "test",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: new URL("/token", google.url),
    credential_source: { file: `${client.home}/subject` },
  };
  writeFiles(client.home, { "identity.json": JSON.stringify(identity), subject: "me" });
  const project = { GOOGLE_CLOUD_PROJECT: "ops" };

  await test.step("takes Google's default credentials", async () => {
    assert.deepEqual(
      await client.hi({ ...project, GOOGLE_APPLICATION_CREDENTIALS: `${client.home}/identity.json` }),
      ANSWERED,
    );
    const { path, headers } = google.requests.at(-1);
    assert.match(
      path,
      /^\/v1\/projects\/ops\/locations\/europe-west1\/publishers\/anthropic\/models\/claude-[\w-]+:streamRawPredict$/,
    );
    assert.equal(headers.get("authorization"), "Bearer exchanged");
  });
  await test.step("or a token from a command", async () => {
    assert.deepEqual(await client.hi({ ...project, PROMPTSSH_VERTEX_API_KEY_COMMAND: "echo printed" }), ANSWERED);
    assert.equal(google.requests.at(-1).headers.get("authorization"), "Bearer printed");
  });
  await test.step("says what is missing", async () => {
    const { stderr } = await client.hi({ ...project, GOOGLE_APPLICATION_CREDENTIALS: `${client.home}/absent.json` });
    assert.match(
      stderr,
      /^promptssh: the Google credentials .* could not be had\n.*gcloud auth application-default login.*\n$/,
    );
    assert.match((await client.hi({ PROMPTSSH_VERTEX_API_KEY: "k" })).stderr, /no Google Cloud project\n.*set project/);
  });
  assertNothingOfAnthropics(google);
});

Deno.test("Foundry takes a key or a Microsoft Entra token, and doctor greets it", async () => {
  await using azure = startProvider(() => claudeAnswer(["From Claude."]));
  await using client = cloudClient(`[providers.foundry]\nendpoint = "${new URL("/anthropic/v1/messages", azure.url)}"`);
  assert.match((await client.hi()).stderr, /foundry has no API key\n.*ANTHROPIC_FOUNDRY_API_KEY/);
  for (const key of ["foundry-key", "eyJ0.eyJ1.c2ln"]) {
    assert.deepEqual(
      await client.hi({ ANTHROPIC_FOUNDRY_API_KEY: key, ANTHROPIC_FOUNDRY_RESOURCE: "other" }),
      ANSWERED,
    );
  }
  assert.deepEqual(
    azure.requests.map(({ path, headers }) => [path, headers.get("x-api-key"), headers.get("authorization")]),
    [
      ["/anthropic/v1/messages", "foundry-key", null],
      ["/anthropic/v1/messages", null, "Bearer eyJ0.eyJ1.c2ln"],
    ],
  );
  assert.match(
    (await client.run(["doctor"], { env: { ANTHROPIC_FOUNDRY_API_KEY: "k" } })).stdout,
    /ok.*foundry\/claude/,
  );
  assertNothingOfAnthropics(azure);
});

Deno.test("a cloud's address follows from its region or resource, which is never guessed for AWS", async () => {
  await using client = cloudClient();
  async function endpointOf(name, env) {
    const { stdout, stderr } = await client.run(["resolve", "--json", name], { env });
    return stderr || JSON.parse(stdout).members[0].settings.find(({ key }) => key === "endpoint").value;
  }
  assert.equal(
    await endpointOf("bedrock", { AWS_DEFAULT_REGION: "eu-north-1" }),
    "https://bedrock-runtime.eu-north-1.amazonaws.com",
  );
  assert.equal(
    await endpointOf("vertex", { CLOUD_ML_REGION: "us-east5" }),
    "https://us-east5-aiplatform.googleapis.com/v1",
  );
  assert.equal(
    await endpointOf("foundry", { ANTHROPIC_FOUNDRY_RESOURCE: "ops" }),
    "https://ops.services.ai.azure.com/anthropic",
  );
  assert.match(await endpointOf("bedrock"), /bedrock has no region\n.*AWS_REGION/);
});
