// The tools as a client sees them.
import { MASKING_NOTE } from "../privacy/masker.ts";
import { COPY_TOOL, TOOLS } from "../tools/definitions.ts";
import { withHostParameter } from "../tools/routing.ts";
import type { Access, ToolDefinition } from "../tools/types.ts";
import { offeredTools } from "../tools/workspace.ts";
import type { Hosts } from "./hosts.ts";

export interface Listed {
  name: string;
  description: string;
  inputSchema: { type: "object"; properties?: Record<string, { type: string; description: string }> };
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
    description: "Connect to a host, or change the directory there. Earlier hosts stay connected.",
    inputSchema: DESTINATION,
    annotations: { ...HINTS.read, readOnlyHint: false },
  },
  {
    name: "ssh_status",
    description: "Show each connected host, its system and directory, and what is allowed there.",
    inputSchema: { type: "object", properties: { host: { type: "string", description: "Only this one" } } },
    annotations: HINTS.read,
  },
];

const HOST = "A name from ssh_hosts. It may be left out only while just one host has been connected";

export function listed(tool: ToolDefinition, where: string): Listed {
  return {
    name: tool.name,
    description: `On ${where}: ${tool.description}`,
    inputSchema: { ...tool.parameters, type: "object" },
    annotations: HINTS[tool.access],
  };
}

/** The list never changes, since many clients read it once. A host's own settings are enforced at each call. */
export function listTools(hosts: Hosts): Listed[] {
  if (hosts.fixed) return offeredTools(hosts.fixed.policy).map((tool) => listed(tool, whereTo(hosts)));
  const routed = TOOLS.map((tool) => listed(withHostParameter(tool, HOST), whereTo(hosts)));
  return [...routed, listed(COPY_TOOL, "the remote hosts"), ...HOST_TOOLS];
}

export const CONDUCT = "Each result starts with [HOST:DIRECTORY]. The user may be asked to approve a call: " +
  `if one is denied, do not seek another way to the same end. ${MASKING_NOTE}`;

export function instructions(hosts: Hosts): string {
  const notes = hosts.fixed?.policy.scope.settings.notes;
  return `These tools work on ${whereTo(hosts)}, and their paths are that host's. ${CONDUCT}` +
    (notes ? ` The user's notes on the host: ${hosts.fixed!.policy.masker.mask(notes)}` : "");
}

function whereTo({ fixed }: Hosts): string {
  return fixed ? `the host ${fixed.policy.scope.hostName}` : "the remote host that `host` names";
}
