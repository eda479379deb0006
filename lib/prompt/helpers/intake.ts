import { Buffer } from "node:buffer";
import { Overflow } from "../../base/caller.ts";
import { Failure } from "../../base/failure.ts";
import type { Digest } from "../../digest/digest.ts";
import { Refusal, type Scope } from "../../policy/scope.ts";
import { refuseUtf16 } from "../../privacy/utf16.ts";

/** All that one call takes in, through every helper and nested prompt, held to the host's `max_input_bytes`. */
export class Intake {
  /** Where the answer stands for a file: the longest text that was read, which is taken to be that file. */
  original = "";
  used = 0;
  /** What can be made smaller, should the model have no room for it. */
  readonly digests: Digest[] = [];

  /** With `exact`, the answer stands for a file, so input that cannot be kept byte for byte is refused. */
  constructor(private readonly scope: Scope, private readonly exact: boolean) {}

  get room(): number {
    return this.scope.settings.max_input_bytes - this.used;
  }

  spend(bytes: number): void {
    this.used += bytes;
    if (this.room < 0) throw this.tooLarge();
  }

  /** Gives the text's size. */
  spendText(text: string): number {
    const bytes = Buffer.byteLength(text);
    this.spend(bytes);
    return bytes;
  }

  tooLarge(): Refusal {
    const { hostName, settings, trusted } = this.scope;
    const raise = trusted && hostName === "local" ? "" : ", or raise max_input_bytes under [[ssh]] in config.toml";
    return new Refusal(`the input is over the limit of ${settings.max_input_bytes} bytes (max_input_bytes)`, {
      hint:
        `for a log, use analyze-logs or the digest helper, which condense it; else send less with tail or grep${raise}`,
    });
  }

  /** For a rejected read. */
  readonly rethrow = (error: unknown): never => {
    throw error instanceof Overflow ? this.tooLarge() : error;
  };

  decode(bytes: Uint8Array, what: string): string {
    refuseUtf16(bytes, what);
    try {
      const text = new TextDecoder("utf-8", { fatal: this.exact, ignoreBOM: true }).decode(bytes);
      if (this.exact && text.length > this.original.length) this.original = text;
      return text;
    } catch {
      throw new Failure(`${what} is not UTF-8, so the answer could not keep its bytes`, {
        hint: "convert it first, for example with iconv -f latin1 -t utf-8",
      });
    }
  }
}
