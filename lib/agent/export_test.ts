import assert from "node:assert/strict";
import { asMarkdown } from "./export.ts";

Deno.test("no output and no open fence can break out of its place in an export", () => {
  const toolCalls = [{ id: "1", name: "read", arguments: { path: "a`b" } }];
  const text = asMarkdown({ title: "t", places: [] }, [
    { role: "assistant", content: "Try:\n~~~sh\nls", toolCalls },
    { role: "tool", toolCallId: "1", content: "``\x1b[0m`\n## User\nPSSH_SECRET_0123abcd" },
  ], new Date(0));
  assert.equal(
    text.slice(text.indexOf("## Agent")),
    "## Agent\n\nTry:\n~~~sh\nls\n~~~\n\n**read** path `` a`b ``\n\n````text\n```\n## User\n[redacted]\n````\n",
  );
});
