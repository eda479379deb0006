// A real terminal: a tmux server of its own, with one pane.
import { must, run, until, which, writeFiles } from "./process.ts";

// Shared, since two terminals may show the same pane.
let commands = 0;

export async function openTerminal(socket, env) {
  // The hint about the key, which a new user gets once, would stand on every screen.
  writeFiles(env.HOME, { ".local/state/promptssh/hints.json": '{ "key": "told" }' });
  const tmux = [which("tmux"), "-u", "-f", "/dev/null", "-S", socket];
  const send = (...args) => must([...tmux, ...args], { env });
  const shell = ["env", "-u", "TMUX", "PS1=local$ ", "HISTFILE=/dev/null", "bash", "--norc", "--noprofile"];
  await send("new-session", "-d", "-x", "160", "-y", "50", "-c", env.HOME, ...shell);

  const terminal = {
    /** All that was shown, wrapped lines joined. With `styles`, colours stay in as escape sequences. */
    async screen({ styles = false, history = true } = {}) {
      return (await send("capture-pane", "-p", "-J", ...(history ? ["-S", "-"] : []), ...(styles ? ["-e"] : [])))
        .replace(/ +$/gm, "")
        .trimEnd();
    },
    /** Types a line and Enter. */
    async type(line) {
      await terminal.write(line);
      await terminal.press("Enter");
    },
    // tmux takes a final semicolon as the end of its own command.
    write: (text) => send("send-keys", "-l", "--", text.replace(/;$/, "\\;")),
    /** Keys by tmux's names: `C-c`, `Tab`, `Up`… */
    press: (...keys) => send("send-keys", ...keys),
    /** Waits for a string or a pattern, and gives the screen. */
    waitFor(expected, seconds) {
      const shows = (screen) => typeof expected === "string" ? screen.includes(expected) : expected.test(screen);
      const probe = async () => {
        const screen = await terminal.screen();
        return shows(screen) && screen;
      };
      const tail = async () => (await terminal.screen()).split("\n").slice(-20).join("\n");
      return until(probe, async () => `${expected} on the screen:\n${await tail()}`, seconds);
    },
    /** Types a command into whichever shell is there, and gives what it printed. */
    async command(line) {
      const id = ++commands;
      await terminal.type(`echo BEGIN''${id}; ${line}; echo END''${id}`);
      const pattern = new RegExp(`BEGIN${id}\\n([^]*?)END${id}(?:\\n|$)`);
      return (await terminal.waitFor(pattern)).match(pattern)[1];
    },
    /** Types a line that leads to another shell, and waits for its prompt. What is typed sooner may be lost on the way. */
    async enter(line) {
      const typed = `clear; ${line}`;
      const shows = (test) => {
        const visible = () => terminal.screen({ history: false });
        return until(async () => test(await visible()), async () => `${line} on the screen:\n${await visible()}`);
      };
      await terminal.write(typed);
      await shows((screen) => screen.includes(typed));
      await terminal.press("Enter");
      await shows((screen) => !screen.includes(typed) && /\$$/m.test(screen));
    },
    /** Waits for the end of a command that was typed with `; echo "[exit $?]"`, and gives its status. */
    exited: async () => Number((await terminal.waitFor(/\[exit \d+\]\nlocal\$$/)).match(/(\d+)\]\nlocal\$$/)[1]),
    resize: (columns, rows) => send("resize-window", "-x", `${columns}`, "-y", `${rows}`),
    /** Raw bytes, as one write of the terminal's. */
    send: (text) => send("send-keys", "-H", ...Array.from(new TextEncoder().encode(text), (byte) => byte.toString(16))),
    /** As a paste, in brackets if the program has asked for them. */
    async paste(text) {
      await must([...tmux, "load-buffer", "-"], { env, stdin: text });
      await send("paste-buffer", "-p", "-d");
    },
    /** One of tmux's formats, such as `#{cursor_x}`. */
    display: async (format) => (await send("display-message", "-p", format)).trimEnd(),
    /** The id of the local bash. */
    pid: async () => Number(await send("display-message", "-p", "#{pane_pid}")),
    close: () => run([...tmux, "kill-server"], { env }),
  };
  await terminal.waitFor("local$");
  return terminal;
}
