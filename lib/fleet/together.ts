// --together: every host renders the prompt, and one request holds them all.
import { Failure } from "../base/failure.ts";
import { reserveTokens } from "../policy/limits.ts";
import type { Run } from "../policy/run.ts";
import { Refusal } from "../policy/scope.ts";
import type { Masker } from "../privacy/masker.ts";
import type { Turn, Turns } from "../prompt/messages.ts";
import type { CallRecord } from "../store/runs.ts";
import { freeTag, mergeTexts } from "./merge.ts";

/** One host's rendered prompt. Its run stays open until the request has been answered. */
export interface Contribution extends Turns {
  readonly name: string;
  readonly run: Run;
}

/** The host under whose settings the request is made: one that is pinned, since the others may go anywhere. */
export function chooseSender(hosts: readonly Contribution[]): Contribution {
  const pinned = hosts.filter(({ run }) => run.scope.settings.model);
  const pinOf = (host: Contribution) => host.run.scope.settings.model;
  const other = pinned.find((host) => pinOf(host) !== pinOf(pinned[0]!));
  if (!other) return pinned[0] ?? hosts[0]!;
  throw new Refusal(
    `${pinned[0]!.name} is pinned to ${pinOf(pinned[0]!)} and ${other.name} to ${
      pinOf(other)
    }, so no model may see both`,
    { hint: "leave out --together, or ask about each group of hosts by itself" },
  );
}

/** Throws if the host has too few tokens left for its own part. */
export function checkAllowance({ run, turns }: Contribution): void {
  reserveTokens(run.scope, Math.ceil(turns.reduce((size, turn) => size + textOf(turn).length, 0) / 4))(0);
}

/** `missing` are the hosts that gave nothing. `masker` is the sender's. */
export function combineTurns(hosts: readonly Contribution[], missing: readonly string[], masker: Masker): Turns {
  const [first] = hosts as [Contribution];
  const rolesOf = ({ turns }: Turns) => turns.map(({ role }) => role).join();
  const odd = hosts.find((host) => rolesOf(host) !== rolesOf(first));
  if (odd) {
    throw new Failure(`the prompt has other messages on ${odd.name} than on ${first.name}, so they cannot be joined`);
  }

  // A diff cuts a secret off from what gives it away, such as a key's first line. So each text is masked whole. Restoring
  // the result tells the masker that this is how it leaves.
  const masked = masker.maskValue(hosts.map(({ name, turns }) => ({ name, texts: turns.map(textOf) })));
  const tag = freeTag(masked.flatMap(({ texts }) => texts));
  const turns = first.turns.map(({ role }, at): Turn => {
    const merged = mergeTexts(masked.map(({ name, texts }) => ({ name, text: texts[at]! })), tag);
    return { role, parts: [masker.restore(merged), ...imagesOf(hosts, at)] };
  });
  const note = explain(hosts.map(({ name }) => name), missing, tag);
  return { turns: [{ role: "system", parts: [note] }, ...turns], historyAt: first.historyAt + 1 };
}

function explain(names: readonly string[], missing: readonly string[], tag: string): string {
  return `This request is about these hosts at once: ${
    names.join(" ")
  }. Text is the same on all of them, except inside ` +
    `<${tag} names="…">, which holds what the hosts named there have in that place. If it has diff-from, it is a unified ` +
    "diff from the block of that other host, and every line that it does not show is the same. Compare the hosts, and " +
    "name the host whenever you state something that is not true of all." +
    (missing.length ? ` Nothing could be read from ${missing.join(" ")}, so claim nothing about those.` : "");
}

function textOf({ parts }: Turn): string {
  return parts.filter((part) => typeof part === "string").join("");
}

function imagesOf(hosts: readonly Contribution[], at: number): Turn["parts"] {
  const images = hosts.flatMap(({ name, turns }) =>
    turns[at]!.parts.flatMap((part) => typeof part !== "string" && part.kind === "media" ? { name, part } : [])
  );
  return [...Map.groupBy(images, ({ part }) => part.url).values()]
    .flatMap((same) => [`An image from ${same.map(({ name }) => name).join(" ")}:`, same[0]!.part]);
}

/** Puts an equal share of the sender's `calls` on each host's record and budget, so that the sums stay true. */
export function shareCost(sender: Contribution, hosts: readonly Contribution[], calls: readonly CallRecord[]): void {
  for (const call of calls) {
    const whole = { ...call };
    for (const { run } of hosts.filter((host) => host !== sender)) {
      const share = { ...whole };
      for (const key of ["sentBytes", "receivedBytes", "inputTokens", "cachedTokens", "outputTokens"] as const) {
        if (whole[key] === undefined) continue;
        share[key] = Math.floor(whole[key] / hosts.length);
        call[key]! -= share[key];
      }
      run.calls.push(share);
      run.scope.tokens.add(share.inputTokens + share.outputTokens);
      sender.run.scope.tokens.add(-share.inputTokens - share.outputTokens);
    }
  }
  sender.run.saveAgain();
}
