// Proxies and certificate authorities.
import { swallow } from "../../base/debug.ts";
import { variable } from "../../config/environment.ts";
import { isLoopback } from "../choose/target.ts";

const clients = new Map<string, Deno.HttpClient>();

/** Undefined where `fetch` does right by itself. It honours the proxy variables, and knows the public authorities. */
export function httpClientFor(url: URL): Deno.HttpClient | undefined {
  const hasProxy = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].some((name) =>
    variable(name) ?? variable(name.toLowerCase())
  );
  // What is meant for a model on this machine must not leave through a proxy.
  const isDirect = hasProxy && isLoopback(url);
  const [file, directories] = url.protocol === "https:" ? [variable("SSL_CERT_FILE"), variable("SSL_CERT_DIR")] : [];
  if (!isDirect && !file && !directories) return undefined;
  const id = JSON.stringify([isDirect, file, directories]);
  if (!clients.has(id)) {
    const paths = [...file ? [file] : [], ...directories?.split(":").flatMap(filesIn) ?? []];
    const create = () => Deno.createHttpClient({ caCerts: [...new Set(paths.flatMap(certificatesIn))] });
    // A client has no option for this, and reads the variable once, as it is made.
    clients.set(id, isDirect ? withVariable("NO_PROXY", "localhost,127.0.0.0/8,::1", create) : create());
  }
  return clients.get(id);
}

/** Runs `make` while the environment has this value, or none, under that name. */
export function withVariable<T>(name: string, value: string | undefined, make: () => T): T {
  const before = Deno.env.get(name);
  if (before === value) return make();
  const set = (to: string | undefined) => to === undefined ? Deno.env.delete(name) : Deno.env.set(name, to);
  set(value);
  try {
    return make();
  } finally {
    set(before);
  }
}

// A variable that is left over from some other program must not cut off the public providers.
function filesIn(directory: string): string[] {
  try {
    return [...Deno.readDirSync(directory)].map(({ name }) => `${directory}/${name}`);
  } catch (error) {
    return swallow(error) ?? [];
  }
}

export function certificatesIn(path: string): string[] {
  try {
    return Deno.readTextFileSync(path).match(/-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----/g) ?? [];
  } catch (error) {
    return swallow(error) ?? [];
  }
}
