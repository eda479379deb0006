import { Failure } from "../../base/failure.ts";

/** A line of a prompt file. */
export interface Place {
  readonly file: string;
  readonly line: number;
}

/** A fault in a prompt file. Its message starts with `FILE:LINE`. */
export class FileError extends Failure {
  constructor(readonly place: Place, cause: string, hint?: string) {
    super(`${place.file}:${place.line}: ${cause}`, { hint });
  }
}
