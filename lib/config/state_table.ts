// Small tables in the state directory, for what a login must know before it could afford to open the store.
import { swallow } from "../base/debug.ts";
import { makePrivateDirectory, stateDirectory } from "./paths.ts";

/** Empty if the file is missing or damaged: all that these hold is found out again. */
export function readStateTable(file: string): Map<string, string> {
  try {
    return new Map(Object.entries(JSON.parse(Deno.readTextFileSync(`${stateDirectory()}/${file}`))));
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) swallow(error);
    return new Map();
  }
}

/** Sets one entry, or removes it. A reader sees the old table or the new one. */
export function writeStateEntry(file: string, key: string, value: string | undefined): void {
  const table = readStateTable(file);
  if (table.get(key) === value) return;
  const path = `${stateDirectory()}/${file}`;
  const text = JSON.stringify({ ...Object.fromEntries(table), [key]: value }, null, 2);
  makePrivateDirectory(stateDirectory());
  Deno.writeTextFileSync(`${path}.${Deno.pid}`, `${text}\n`, { mode: 0o600 });
  Deno.renameSync(`${path}.${Deno.pid}`, path);
}
