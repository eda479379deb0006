// Draws docs/session.svg from the screen of a real session. The model's answers are scripted, and so are nginx and psql.
import { until } from "../tests/lab/process.ts";
import { startLab } from "../tests/lab/session.ts";

const ANSWERS = [
  "**nginx rejects its config: `tls.conf` has a `}` too many, on line 9.**\nThe running server is not affected. Look at it:\n" +
  "```sh\nsed -n 5,10p /etc/nginx/snippets/tls.conf\n```",
  "This lists each waiting query with the processes that block it:\n" +
  "```sql\nSELECT pid, pg_blocking_pids(pid), query\nFROM pg_stat_activity\nWHERE wait_event_type = 'Lock';\n```",
];
const FILES = {
  ".hushlogin": "",
  ".profile": "PS1='web1$ ' PATH=$HOME/bin:$PATH\n",
  "bin/sudo": `#!/bin/sh
    [ "$1" != nginx ] || exec echo 'nginx: [emerg] unexpected "}" in /etc/nginx/snippets/tls.conf:9'
    printf 'postgres=# '; read -r line`,
};
const [COLUMNS, CELL, LINE, MARGIN] = [108, 8.13, 20, 16];
const COLORS = { plain: "#d7dae0", bold: "#fff", dim: "#838a96", code: "#6cc7d4", caption: "#e5c07b" };

const pen = { weight: 0, colored: false };

await using lab = await startLab({ server: { files: FILES }, script: ANSWERS });
const terminal = await lab.client.terminal();
const rows = async (): Promise<string[]> => (await terminal.screen({ styles: true, history: false })).split("\n");
await terminal.resize(COLUMNS, 40);
await terminal.type("promptssh web1");
await terminal.waitFor("web1$");
for (const [index, command] of ["sudo nginx -t", "why"].entries()) {
  await terminal.type(command);
  await terminal.waitFor(new RegExp(`(web1\\$[^]*){${index + 2}}`));
}
await terminal.type("sudo -u postgres psql");
await terminal.waitFor("postgres=#");
const before = await rows();

await terminal.press("C-]");
await terminal.waitFor("will get");
await terminal.type("which queries are blocked?");
await terminal.waitFor("Tab types: SELECT");
const opened = await rows();
const dialog = opened.slice(opened.findIndex((row) => row.includes("── promptssh")));
await terminal.press("Tab");
await until(async () => /postgres=# SELECT.*;$/.test(await terminal.screen()));

const lines = [
  ...before.map(draw),
  ...caption("Ctrl-], in any program"),
  ...dialog.map(draw),
  ...caption("Tab: typed, and not run"),
  draw((await rows()).at(-1)!),
];
const [width, height] = [Math.ceil(COLUMNS * CELL) + 2 * MARGIN, lines.length * LINE + 2 * MARGIN];
Deno.writeTextFileSync(
  new URL("../docs/session.svg", import.meta.url),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}">
<rect width="100%" height="100%" rx="8" fill="#1c1f26"/>
<g font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13.5" fill="${COLORS.plain}">
${
    lines.map((line, row) => `<text x="${MARGIN}" y="${MARGIN + 14 + row * LINE}" xml:space="preserve">${line}</text>`)
      .join("\n")
  }
</g>
</svg>
`,
);

function caption(text: string): string[] {
  Object.assign(pen, { weight: 0, colored: false });
  return ["", `<tspan fill="${COLORS.caption}" font-style="italic">▸ ${text}</tspan>`];
}

/** Bold, dim and coloured text, as the terminal showed it. tmux names only what changes, from one row to the next too. */
function draw(row: string): string {
  const [first, ...styled] = row.replaceAll("&", "&amp;").replaceAll("<", "&lt;").split("\x1b[");
  return span(first!) + styled.map((piece) => {
    const [, codes, text] = piece.match(/^([\d;]*)m(.*)$/)!;
    for (const code of codes!.split(";").map(Number)) {
      if (code <= 2) pen.weight = code;
      if (code === 0 || (code >= 30 && code <= 39)) pen.colored = code >= 30 && code < 39;
    }
    return span(text!);
  }).join("");
}

function span(text: string): string {
  if (!text || !(pen.weight || pen.colored)) return text;
  const fill = pen.colored ? COLORS.code : pen.weight === 1 ? COLORS.bold : COLORS.dim;
  return `<tspan fill="${fill}"${pen.weight === 1 ? ' font-weight="bold"' : ""}>${text}</tspan>`;
}
