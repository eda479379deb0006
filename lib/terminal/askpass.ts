// The user's own program for asking without a terminal, such as ssh-askpass.
import { Failure, messageOf } from "../base/failure.ts";
import type { Caller } from "../base/caller.ts";

export interface AskpassOptions {
  /** ssh's word for the kind of question. */
  kind?: string;
  signal?: AbortSignal;
}

/** The first line that the program prints. Undefined if it was cancelled. */
export async function runAskpass(
  program: string,
  question: string,
  { kind = "", signal }: AskpassOptions,
): Promise<string | undefined> {
  const options = { args: [question], env: { SSH_ASKPASS_PROMPT: kind }, signal };
  const { success, stdout } = await Promise.try(() =>
    new Deno.Command(program, { ...options, stdin: "null", stderr: "null" }).output()
  ).catch((error) => {
    throw new Failure(`cannot run your askpass program: ${messageOf(error)}`);
  });
  signal?.throwIfAborted();
  return success ? new TextDecoder().decode(stdout).split(/[\r\n]/)[0] : undefined;
}

/** Asks for sudo's password where there is no terminal. Never give it to a call that comes from a server. */
export const ASKPASS: Pick<Caller, "ask"> = {
  ask(question, { signal } = {}) {
    const forSsh = Deno.env.get("SSH_ASKPASS_REQUIRE") === "never" ? undefined : Deno.env.get("SSH_ASKPASS");
    const program = Deno.env.get("SUDO_ASKPASS") || forSsh;
    return program ? runAskpass(program, question, { signal }) : Promise.resolve(undefined);
  },
};
