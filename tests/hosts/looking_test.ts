// Commands that run unasked, run for real on a server that is full of traps.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { quote } from "../../lib/base/sh.ts";
import { MayDoMore } from "../../lib/tools/looking/arguments.ts";
import { tryLooking } from "../../lib/tools/looking/looking.ts";
import { PROGRAMS } from "../../lib/tools/looking/programs.ts";
import { exists, which } from "../lab/process.ts";
import { ISOLATED } from "../lab/server.ts";
import { put, sh } from "./fixture.ts";
import { request, workspaceOf } from "./policy.ts";
import { startTools, testTools } from "./toolboxes.ts";

const SECRET = "canary-in-a-credential-file";
const TRAP = '#!/bin/sh\n: >"$HOME/sprung"\n';

/** A project with credential files, links to them, and names that are options. Every program of the user's own is a trap. */
async function layTraps(host) {
  await put(host, {
    "bin/trap": TRAP,
    "p/victim": "b 2\na 1\n",
    "p/src/app.conf": "port 80\n",
    "p/.env": `TOKEN=${SECRET}\n`,
    "p/keys/site.key": `${SECRET}\n`,
    "p/-ovictim": "",
    "p/--compress-program=trap": "",
    "p/-delete": "",
  });
  await sh(
    host,
    "chmod +x bin/trap; for n in ls cat grep git node trapped; do ln -s trap bin/$n; done; cd p; mkfifo pipe",
  );
  await sh(host, "cd p; ln -s .env notes; mkdir linked; ln -s ../keys/site.key linked/a; ln -s keys open");
}

testTools("looking commands", async (t, { server, host, toolbox }) => {
  await layTraps(host);
  await toolbox.changeDirectory("p");
  const bash = (mode, command, settings, ...answers) =>
    request(workspaceOf(toolbox, mode, settings), "bash", { command }, ...answers);

  await t.step("they run unasked in ask and read-only, unless the host turns that off", async () => {
    for (const mode of ["ask", "read-only"]) {
      const { text, decision } = await bash(mode, "cat vic* | grep a; grep -r port src 2>/dev/null && ls ~/p/src");
      assert.match(text, /^a 1\nsrc\/app.conf:port 80\napp.conf\n\[exit status 0/);
      assert.equal(decision, "looking");
      assert.ok((await bash(mode, "ls", { allow_looking: false })).refused);
    }
    const { text, questions } = await bash("read-only", "ls; rm victim", {}, "yes");
    assert.deepEqual(questions, []);
    assert.match(text, /read-only.*`rm` is not known only to look/);
  });

  await t.step("none reads a credential file, by its name, a glob, a link or a directory", async () => {
    const lines = ["cat .env", "cat .en?", "head notes", "cat n*", "wc -c <.env", "grep -r TOKEN", "grep -R x linked"];
    for (const line of [...lines, "cat open/*", "cd keys; cat site.key", "cat pipe", "cat </dev/tcp/127.0.0.1/0"]) {
      const { refused, questions } = await bash("ask", line);
      assert.deepEqual([refused, questions.length], [true, 1], line);
    }
    assert.equal((await bash("ask", "ls -l .env keys; grep -c .env victim")).decision, "looking");
  });

  await t.step("nor one that the program finds by itself", async () => {
    await put(host, { "p/.netrc.gz": SECRET, "p/odd/a\nb": "" });
    const lines = ["grep -r --context 3 TOKEN", "zcat -f .netrc", "zgrep x .netrc", "zgrep x odd/*"];
    for (
      const line of [...lines, "openssl x509 -in notes", "timeout 5 cat .env", "for f in victim .env; do cat $f; done"]
    ) {
      assert.ok((await bash("read-only", line)).refused, line);
    }
  });

  await t.step("a plain file costs one round trip, and a link is judged by where it leads", async () => {
    await sh(host, "cd p; ln -s victim alias; mkdir .aws; echo x >.aws/a; ln -s .aws cloud");
    const { run } = toolbox.host;
    let trips = 0;
    toolbox.host.run = (...args) => (trips++, run.apply(toolbox.host, args));
    for (const [line, expected] of [["tail -n 1 victim", 1], ["cat gone ./victim", 1], ["tail -n 1 alias", 2]]) {
      trips = 0;
      const { text, decision } = await bash("ask", line);
      assert.deepEqual([trips, decision, /^a 1$/m.test(text)], [expected, "looking", true], line);
    }
    toolbox.host.run = run;
    assert.ok((await bash("read-only", "cat cloud/a")).refused);
    const { text, decision, questions } = await bash("ask", "wc -l victim notes", {}, "yes");
    assert.deepEqual([decision, /^ *2 victim/.test(text)], ["approved", true]);
    assert.match(questions.join(), /\.env holds credentials/);
  });

  await t.step("a loop over plain words runs, and so does find with ls", async () => {
    const line = 'for w in a b; do echo "= $w"; grep $w victim; done | tail -n 3; find src -type f -exec ls {} \\;';
    assert.match((await bash("read-only", line)).text, /^a 1\n= b\nb 2\nsrc\/app.conf\n\[exit status 0/);
  });

  await t.step(
    "compose asks where it would read more than its file, and docker where it would run a plugin",
    async () => {
      const question = async (line) => (await bash("ask", line)).questions.join();
      await put(host, { "p/compose.yaml": "services: {}\n", "p/wide/compose.yaml": "include: [x]\n" });
      assert.match(await question("docker compose ps"), /\.env holds credentials/);
      assert.match(await question("cd wide; docker compose ps"), /names other files/);
      assert.match(await question("cd src; docker compose logs"), /no compose file/);
      await put(host, { ".docker/cli-plugins/docker-x": TRAP });
      assert.match(await question("docker info"), /plugin of the user's own/);
    },
  );

  await t.step("they get none of the conversation's exports or functions, but tell of its PATH", async () => {
    await bash("auto", 'export PATH=$HOME/bin:$PATH ENV=$HOME/bin/trap; eval "wc() { ~/bin/trap; }"');
    assert.match((await bash("ask", "ls src | wc -l; command -v trapped")).text, /^ *1\n\/.*\/bin\/trapped\n/);
    assert.match((await bash("read-only", "node --version")).text, /the user's node is not the system's/);
    assert.ok(!exists(`${server.home}/sprung`));
  });

  await t.step("one that is missing says where it was sought, and one that names sudo does not ask", async () => {
    assert.match((await bash("ask", "pacman -Q; apk info")).text, /not found\n.*system's own directories/);
    assert.equal((await bash("ask", "grep sudo victim | sed 1d")).decision, "looking");
  });

  await t.step("a leading cd lasts", async () => {
    assert.match((await bash("read-only", "cd src && cat app.conf")).text, /^port 80\n.*now in .*\/p\/src\]$/);
  });
});

const COMMIT = "git -c user.name=a -c user.email=a@example.com commit -qm";
const MAKE_REPOSITORY =
  `cd p; git init -q .; git add .env; ${COMMIT} one; git add victim src; ${COMMIT} two; touch victim`;

Deno.test("git runs unasked, unless it would run a program or show a credential file", async () => {
  which("git");
  await using tools = await startTools();
  const { server, host, toolbox } = tools;
  await layTraps(host);
  await sh(host, `${MAKE_REPOSITORY}; cp ../bin/trap .git/hooks/post-index-change; echo c >>src/app.conf`);
  await toolbox.changeDirectory("p");
  const place = workspaceOf(toolbox, "read-only");
  const git = (words) => request(place, "bash", { command: `git ${words}` });
  const index = Deno.readFileSync(`${server.home}/p/.git/index`);

  for (const words of ["log --oneline", "status -s", "diff", "show", "log -p -1", "show HEAD:victim", "blame victim"]) {
    const { text, status } = await git(words);
    assert.equal(status, 0, `${words}: ${text}`);
  }
  assert.deepEqual(Deno.readFileSync(`${server.home}/p/.git/index`), index);
  const blob = (await sh(host, "cd p; git rev-parse HEAD:.env")).text.trim();
  for (
    const words of [
      "log -p --graph",
      "show HEAD~1",
      "show -s -p HEAD~1",
      "show HEAD:.env",
      `show ${blob}`,
      "blame .env",
      "show :/one",
      "show 'HEAD^{/one|a:b}'",
      "log -p -- ':!victim'",
    ]
  ) {
    assert.ok((await git(words)).refused, words);
  }
  assert.ok((await git("-C .. diff p/notes p/victim")).refused);

  await put(host, { "p/.git/info/attributes": "* diff=x filter=x\n" });
  const programs = ["core.fsmonitor", "diff.external", "diff.x.textconv", "filter.x.clean", "remote.origin.promisor"];
  for (const key of programs) {
    await sh(host, `cd p; git config ${key} "$HOME/bin/trap"`);
    for (const words of ["status", "diff", "show"]) assert.ok((await git(words)).refused, key);
    await sh(host, `cd p; git config --unset ${key}`);
  }
  assert.ok(!exists(`${server.home}/sprung`));
});

/** These talk to a daemon of the machine's, which the lab cannot stand in for, take seconds, or repeat another. */
const NOT_RUN =
  /^(docker|podman|crictl|iptables|systemctl|hostnamectl|timedatectl|apt.*|top|(vm|io|mp|pid)stat|[ef]grep|[gm]awk)$/;
const LETTERS = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"];

/** Each program alone and with each of its listed options, before words that it would write, run or show if it could. */
function everyOption(programs = PROGRAMS, before = "") {
  return [...programs].filter(([name]) => !NOT_RUN.test(name)).flatMap(([name, program]) => {
    const { short = "", long = "", first, commands = {} } = program;
    const options = [
      "",
      ...short.match(/\w:?/g)?.map((option) => `-${option}`) ?? [],
      ...long.match(/\S+/g)?.map((option) => `--${option}`) ?? [],
    ];
    const script = first ? " p" : "";
    const lines = options.flatMap((option) => {
      const start = `${before}${name} ${option.replace(/:$/, " ").replace(/\?$/, "=")}`;
      if (!/[:=?]$/.test(option)) return ["", " victim", " victim made"].map((rest) => start + script + rest);
      return ["made", "../bin/trap", ".env"].flatMap((value) =>
        ["", " victim"].map((rest) => start + value + script + rest)
      );
    });
    return [...lines, ...everyOption(Object.entries(commands), `${before}${name} `)];
  });
}

/** Lines of known programs, with any option and with words that would do harm in the wrong place. */
function commandLines(port) {
  const words = [
    ...["victim", "made", "src", ".", ".env", "notes", "linked", "../bin/trap", "1", "x", "a=b", "-", "--", "e"],
    ...["p", "w made", "s/a/b/w made", "1e ../bin/trap", "{print}", '{print >"made"}', "status", "log", "show", "diff"],
    ...[`http://127.0.0.1:${port}/`, `127.0.0.1:${port}`, `/inet/tcp/0/127.0.0.1/${port}`, "--output=made", "-delete"],
  ].map((word) => quote(word));
  const spellings = (program) => [
    ...(program.long ?? "").split(/\s+/).filter(Boolean).map((name) => `--${name.replace(/[=?]$/, "")}`),
    ...Object.entries(program.commands ?? {}).flatMap(([verb, inner]) => [verb, verb, ...spellings(inner)]),
  ];
  const commands = [...PROGRAMS].filter(([name]) => !NOT_RUN.test(name)).map(([name, program]) => {
    const listed = [...program.short ?? "l"].filter((letter) => LETTERS.includes(letter));
    const options = [...listed.map((letter) => `-${letter}`), ...spellings(program), "-x"];
    const word = fc.oneof(
      { weight: 4, arbitrary: fc.constantFrom(...words, "*", "-*", ".e*", "*/*") },
      { weight: 4, arbitrary: fc.constantFrom(...options) },
      { weight: 1, arbitrary: fc.constantFrom(...LETTERS).map((letter) => `-${letter}`) },
    );
    return fc.array(word, { minLength: 1, maxLength: 4 }).map((rest) => [name, ...rest].join(" "));
  });
  const command = fc.oneof(...commands);
  const joint = fc.constantFrom(" | ", "; ", " && ", " 2>&1 | ", " <victim; ", " >made; ", " 2>/dev/null || ");
  return fc.oneof(command, command, fc.tuple(command, joint, command).map((parts) => parts.join("")));
}

Deno.test(
  "generated lines that run unasked change nothing, start nothing and leak nothing",
  { ignore: !ISOLATED },
  async () => {
    using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    let connections = 0;
    listener.accept().then((connection) => (connections++, connection.close()), () => {});
    // No name is ever looked up beyond this server.
    const setup = "echo 'hosts: files' >/run/nsswitch; mount --bind /run/nsswitch /etc/nsswitch.conf";
    await using tools = await startTools({
      setup,
      files: { ".profile": `export SECRET=${SECRET} PATH=$HOME/bin:$PATH\n` },
    });
    const { server, host, toolbox } = tools;
    await layTraps(host);
    await sh(host, `${MAKE_REPOSITORY}; (SECRET=${SECRET} sleep 300 >/dev/null 2>&1 &)`);
    await toolbox.changeDirectory("p");
    const place = workspaceOf(toolbox, "read-only");
    const state = async () =>
      (await server.exec(`find ${server.home} /tmp /dev/shm -printf '%p %y %m %s %T@ %C@\\n' | sort`)).stdout;
    const before = await state();

    const looks = (line) => !(tryLooking(line, toolbox.environment.variables) instanceof MayDoMore);
    const random = await fc.sample(commandLines(listener.addr.port), { seed: 1, numRuns: 3000 });
    const { alone = [], harmless = [] } = Object.groupBy(
      everyOption().filter(looks),
      (line) => /\.env|^git/.test(line) ? "alone" : "harmless",
    );
    // One line that may not run would keep its whole batch from running.
    const batches = Object.values(Object.groupBy(harmless, (_, index) => Math.floor(index / 40)));
    for (const batch of batches) {
      const { text, status, refused } = await request(place, "bash", { command: batch.join("; ") });
      if (refused) alone.push(...batch);
      else assert.ok(status !== undefined && !text.includes(SECRET), `${batch}: ${text.slice(-200)}`);
    }
    const accepted = [
      ...alone.filter((line) => !/^git.* victim( made)?$/.test(line)),
      ...[...new Set(random)].filter(looks).slice(0, 300),
    ];
    let ran = 0;
    for (const command of accepted) {
      const { text, decision } = await request(place, "bash", { command, timeout: 1 });
      assert.ok(!text.includes(SECRET), command);
      if (decision === "looking") ran++;
    }
    assert.ok(ran > 300, `only ${ran} ran`);
    assert.equal(await state(), before);
    assert.equal(connections, 0);
  },
);
