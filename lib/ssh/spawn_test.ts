import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { describeArguments } from "./spawn.ts";

Deno.test("the debug line keeps ssh's options and drops whatever may hold a secret", () => {
  const cases = [
    [["-p", "22", "web1", "-t", "TOKEN=hunter2 ./deploy"], "-p 22 web1 -t [a command of 22 characters]"],
    [["-o", "SetEnv=TOKEN=hunter2", "web1"], "-o SetEnv=[hidden] web1"],
    [["-toProxyCommand sshpass -p hunter2 ssh -W %h:%p jump", "web1"], "-toProxyCommand [hidden] web1"],
    [["web1", "-o", "remotecommand=echo\nhunter2"], "web1 -o remotecommand=[hidden]"],
    [["-o", "RemoteCommand=none", "ssh://me:hunter2@web1"], "-o RemoteCommand=none ssh://me:[hidden]@web1"],
    [["-Z", "web1", "echo hunter2"], "[3 arguments]"],
    [["-V"], "-V"],
  ] as const;
  for (const [args, expected] of cases) assert.equal(describeArguments(args), expected);
});

Deno.test("no other file starts ssh", () => {
  const root = new URL("../..", import.meta.url).pathname;
  const starters = globSync(["main.ts", "lib/**/*.ts", "channels/**/*.ts"], { cwd: root })
    .filter((file) =>
      !file.endsWith("_test.ts") && /Command\(\s*"ssh"|exec ssh |"ssh", \.\.\./.test(Deno.readTextFileSync(root + file))
    );
  assert.deepEqual(starters, ["lib/ssh/spawn.ts"]);
});
