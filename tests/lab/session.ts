// A server, a client and a scripted model together, for tests of `promptssh HOST`.
import { makeClient } from "./client.ts";
import { echo, startProvider } from "./provider.ts";
import { startRelay } from "./relay.ts";
import { startServer } from "./server.ts";

export const SHELLS = ["bash", "zsh", "fish", "dash", "ash", "ksh", "mksh", "tcsh"];

/** Start-up files that give every shell the prompt `web1$ `. */
export const PROMPT_FILES = {
  ".profile": "PS1='web1$ '\n",
  ".bashrc": "PS1='web1$ '\n",
  ".zshrc": "PS1='web1$ '\n",
  ".mkshrc": "PS1='web1$ '\n",
  ".kshrc": "PS1='web1$ '\n",
  ".tcshrc": "set prompt='web1$ '\n",
  ".config/fish/config.fish": "set fish_greeting\nfunction fish_prompt; echo -n 'web1$ '; end\n",
  ".local/share/fish/generated_completions/none": "",
};

const words = "---\ninput:\n  schema:\n    words!: string\n---\n";
export const PROMPTS = {
  "say-it": `${words}said {{words}}`,
  say: `${words}said {{words}}`,
  pass: "{{stdin}}",
};

/**
 * Options: `server` for startServer, `client` for makeClient, `relay` for startRelay, `ssh` for lines of an `[[ssh]]` entry, `script` for the
 * model, which by default answers with what it was sent.
 */
export async function startLab(
  { server: serverOptions = {}, client: clientOptions = {}, relay: relayOptions, ssh = "", script = echo } = {},
) {
  await using stack = new AsyncDisposableStack();
  const provider = stack.use(startProvider(script));
  const files = { ...PROMPT_FILES, ...serverOptions.files };
  const server = stack.use(await startServer({ ...serverOptions, files }));
  const relay = relayOptions && stack.use(await startRelay(server, relayOptions));
  const client = stack.use(makeClient({
    server: relay ?? server,
    config: `${provider.config}\n[[ssh]]\n${ssh}\n`,
    ...clientOptions,
    prompts: { ...PROMPTS, ...clientOptions.prompts },
  }));
  const kept = stack.move();
  return {
    provider,
    server,
    relay,
    client,
    /** A command on the server, without a terminal. */
    run: (command, more) => client.run(["web1", command], more),
    /** A terminal at the server's prompt. */
    async login(args = ["web1"]) {
      const terminal = await client.terminal(args);
      await terminal.waitFor(/web1\$$/);
      return terminal;
    },
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
