// An MCP client of promptssh.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

export const ERAS = { modern: { pin: "2026-07-28" }, legacy: "legacy" };

/** The official client. With `asks`, it has elicitation: it keeps each message in `asked` and replies from `answers`. */
export async function open(user, args, { era = "modern", asks = false, env } = {}) {
  const client = new Client({ name: "test", version: "1" }, {
    capabilities: asks ? { elicitation: {} } : {},
    versionNegotiation: { mode: ERAS[era] },
  });
  const [asked, answers] = [[], []];
  if (asks) {
    client.setRequestHandler("elicitation/create", ({ params }) => {
      // Some clients accept a form that has no fields without showing it.
      assert.notDeepEqual(params.requestedSchema.properties, {});
      assert.notEqual(params.requestedSchema.properties.answer.default, "yes");
      asked.push(params.message);
      return answers.shift();
    });
  }
  await client.connect(
    new StdioClientTransport({
      command: user.program,
      args: ["mcp", ...args],
      env: { ...user.env, ...env },
      cwd: user.home,
    }),
  );
  assert.equal(client.getProtocolEra(), era);
  async function call(name, args = {}, options = undefined) {
    const result = await client.callTool({ name, arguments: args }, options);
    return { ...result, text: result.content[0].text };
  }
  return { client, call, asked, answers, [Symbol.asyncDispose]: () => client.close() };
}
