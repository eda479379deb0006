// Draws docs/session.svg from the screen of a real session. The model's answers are scripted.
import { startLab } from "../tests/lab/session.ts";

const LOG = `2026/03/02 14:02:11 [emerg] 812#812: bind() to 0.0.0.0:443 failed (98: Address already in use)
2026/03/02 14:02:13 [emerg] 812#812: still could not bind()
`;
const ANSWERS = [
  "**nginx cannot start: another process already listens on port 443.**\n\n" +
  "Find it with `sudo ss -ltnp 'sport = :443'`, stop it or move it, then restart nginx.",
  "find / -xdev -type f -size +1G -mtime -7",
];
const [WIDTH, LINE, MARGIN] = [820, 20, 16];

await using lab = await startLab({
  server: { files: { "error.log": LOG, ".hushlogin": "" } },
  script: ANSWERS,
});
const terminal = await lab.client.terminal();
await terminal.type("promptssh web1");
await terminal.waitFor("web1$");
const commands = ["tail error.log", "tail error.log | explain", "howto find files over 1 GB changed this week"];
for (const [index, command] of commands.entries()) {
  await terminal.type(command);
  await terminal.waitFor(new RegExp(`(web1\\$[^]*){${index + 2}}`));
}
await terminal.type("exit");
await terminal.waitFor(/closed\.\nlocal\$$/);

const lines: string[] = (await terminal.screen({ styles: true })).split("\n");
const height = lines.length * LINE + 2 * MARGIN;
Deno.writeTextFileSync(
  new URL("../docs/session.svg", import.meta.url),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" height="${height}">
<rect width="100%" height="100%" rx="8" fill="#1c1f26"/>
<g font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13.5" fill="#d7dae0">
${
    lines.map((line, row) =>
      `<text x="${MARGIN}" y="${MARGIN + 14 + row * LINE}" xml:space="preserve">${draw(line)}</text>`
    ).join("\n")
  }
</g>
</svg>
`,
);

/** Bold and coloured text, as the terminal showed it. */
function draw(line: string): string {
  const [plain, ...styled] = line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").split("\x1b[");
  return plain + styled.map((piece) => {
    const [, codes, text] = piece.match(/^([\d;]*)m(.*)$/)!;
    const style = /^1\b/.test(codes!)
      ? ' font-weight="bold" fill="#fff"'
      : /\b3[0-7]$/.test(codes!)
      ? ' fill="#6cc7d4"'
      : "";
    return `<tspan${style}>${text}</tspan>`;
  }).join("");
}
