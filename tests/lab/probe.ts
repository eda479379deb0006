// Prints why sshd cannot give an account a terminal on this system, or nothing. In some containers it cannot.
import { makeClient } from "./client.ts";
import { Unavailable } from "./process.ts";
import { startServer } from "./server.ts";

try {
  await using server = await startServer();
  await using client = makeClient({ server });
  const { stdout, stderr } = await client.ssh(["-tt", "web1", "tty"]);
  const logged = server.log().match(/^.*(pty|pts|tty).*(fail|denied|permitted|invalid|no such).*$/im)?.[0];
  if (!stdout.includes("/dev/")) console.log((logged ?? stderr).trim().split("\n")[0] || "the session ended");
} catch (error) {
  // Without sshd, each test says so itself.
  if (!(error instanceof Unavailable)) throw error;
}
