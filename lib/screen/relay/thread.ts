// The relay's thread. It is started by its own address, which stays right wherever the bundler puts this code.
import { Relay, type RelayOrder, type RelaySetup } from "./relay.ts";

const NAME = "promptssh-relay";

export function startThread(): Worker {
  return new Worker(import.meta.url, { type: "module", name: NAME });
}

function serve(port: MessagePort): void {
  let relay: Relay | undefined;
  port.onmessage = ({ data }: MessageEvent<RelaySetup | RelayOrder>) => {
    try {
      if (!("kind" in data)) relay = new Relay(data, (event) => port.postMessage(event));
      else relay!.obey(data);
      // Messages arrive only while this thread is not blocked, so it blocks only until the bell announces the next.
      if (!("kind" in data && data.kind === "finish")) relay!.run();
    } catch (error) {
      relay?.restore();
      throw error;
    }
  };
}

if (self.name === NAME) serve(self as unknown as MessagePort);
