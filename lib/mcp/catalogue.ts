// The tools as a client sees them.
import { MASKING_NOTE } from "../privacy/masker.ts";
import { TOOLS } from "../tools/definitions.ts";
import type { Access } from "../tools/types.ts";
import { offeredTools } from "../tools/workspace.ts";
import type { Hosts } from "./hosts.ts";

export interface Listed {
  name: string;
  description: string;
  inputSchema: { type: "object" };
  annotations: Record<string, boolean>;
}

const HINTS: Record<Access, Listed["annotations"]> = {
  read: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  write: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false },
  run: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
};

const NOTHING = { type: "object", properties: {} } as const;
const DESTINATION = {
  type: "object",
  properties: {
    host: { type: "string", description: "A name from ssh_hosts" },
    path: { type: "string", description: "The directory to work in" },
  },
  required: ["host"],
} as const;

const HOST_TOOLS: readonly Listed[] = [
  {
    name: "ssh_hosts",
    description: "List the hosts that can be worked on.",
    inputSchema: NOTHING,
    annotations: HINTS.read,
  },
  {
    name: "ssh_connect",
    description: "Move to a host. Every other tool works there from then on.",
    inputSchema: DESTINATION,
    annotations: { ...HINTS.read, readOnlyHint: false },
  },
  {
    name: "ssh_status",
    description: "Show the current host, its system and directory, and what is allowed there.",
    inputSchema: NOTHING,
    annotations: HINTS.read,
  },
];

/** The list never changes, since many clients read it once. A host's own settings are enforced at each call. */
export function listTools(hosts: Hosts): Listed[] {
  const tools = (hosts.fixed ? offeredTools(hosts.current!.terms) : TOOLS).map((tool) => ({
    name: tool.name,
    description: `On ${whereTo(hosts)}: ${tool.description}`,
    inputSchema: { ...tool.parameters, type: "object" as const },
    annotations: HINTS[tool.access],
  }));
  return hosts.fixed ? tools : [...tools, ...HOST_TOOLS];
}

export function instructions(hosts: Hosts): string {
  return `These tools work on ${
    whereTo(hosts)
  }, and their paths are that host's. Each result starts with [HOST:DIRECTORY]. ` +
    `The user may be asked to approve a call: if one is denied, do not seek another way to the same end. ${MASKING_NOTE}`;
}

function whereTo({ fixed, current }: Hosts): string {
  return fixed ? `the host ${current!.terms.scope.hostName}` : "the remote host chosen with ssh_connect";
}
