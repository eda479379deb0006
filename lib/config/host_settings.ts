export const CHANNELS = ["auto", "fifo", "nc", "bashtcp", "socat"] as const;
export const AGENT_MODES = ["off", "read-only", "ask", "auto"] as const;

export type ChannelName = (typeof CHANNELS)[number];
export type AgentMode = (typeof AGENT_MODES)[number];

/** What the `[[ssh]]` entries say about one host and user, under the names that config.toml uses. */
export interface HostSettings {
  enabled: boolean;
  channel: ChannelName;
  shell: string;
  motd: boolean;
  prompts: readonly string[];
  model?: string;
  max_calls_per_minute: number;
  max_tokens_per_hour: number;
  max_input_bytes: number;
  /** Unset means `ask`, which a flag may then raise. */
  agent?: AgentMode;
  tools: readonly string[];
  allow: readonly string[];
  target?: string;
  path?: string;
  groups: readonly string[];
  ssh_options: readonly string[];
}

export const DEFAULT_HOST_SETTINGS: HostSettings = {
  enabled: true,
  channel: "auto",
  shell: "auto",
  motd: true,
  prompts: ["*"],
  max_calls_per_minute: 600,
  max_tokens_per_hour: 5_000_000,
  max_input_bytes: 8_388_608,
  tools: ["*"],
  allow: [],
  groups: [],
  ssh_options: [],
};
