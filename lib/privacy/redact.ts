import type { Config } from "../config/config.ts";
import { stripControls } from "../terminal/controls.ts";
import { Masker } from "./masker.ts";
import { PLACEHOLDER } from "./placeholder.ts";

/** What stands for a secret in anything that is written to disk. */
export const REDACTED = "[redacted]";

/** A masker for one conversation with one host, as `[privacy]` sets it up. */
export function createMasker(config: Config): Masker {
  return new Masker({ enabled: config.privacy.mask, patterns: config.privacy.patterns });
}

/** Texts that may be stored, even when `[privacy]` lets secrets go to the model. */
export function withoutSecrets(config: Config, masker: Masker, texts: readonly string[]): string[] {
  const active = config.privacy.mask ? masker : new Masker({ patterns: config.privacy.patterns });
  // In one go, since an answer may repeat a secret that only its input gives away.
  return active.maskValue(texts).map((text) => text.replace(PLACEHOLDER, REDACTED));
}

/** The same for the log: short, and safe to show. It is cut last, since half a secret would not be recognised. */
export function redact(config: Config, masker: Masker, text: string, most: number): string {
  const clean = withoutSecrets(config, masker, [stripControls(text.slice(0, 65_536))])[0]!;
  return clean.length > most ? `${clean.slice(0, most).toWellFormed()}…` : clean;
}
