// Follows the daemon's event stream. `EventSource` cannot send a token, so the stream is fetched.

import { Refusal, doubtDaemon, request, root } from "./api.js";
import { query } from "./route.js";

const RETRY_MS = 700;
/** The daemon sends something every five seconds, unless a long question holds it up. */
const SILENCE_MS = 30_000;

/** @typedef {"live" | "away" | "ended" | "refused"} Connection */

/**
 * @param {(event: string) => void} onEvent
 * @param {(connection: Connection, detail?: string) => void} onConnection
 */
export async function follow(onEvent, onConnection) {
  for (;;) {
    // A browser allows six connections to one port, and a hidden tab should cost the daemon nothing.
    while (document.hidden)
      await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
    const listening = new AbortController();
    const stop = () => listening.abort();
    addEventListener("visibilitychange", stop, { signal: listening.signal });
    let [silence, wasLive] = [0, false];
    try {
      const options = { headers: { accept: "text/event-stream" }, signal: listening.signal };
      for await (const event of events(await request(`/events?${query({ repo: root() })}`, options))) {
        clearTimeout(silence);
        silence = setTimeout(() => onConnection("away"), SILENCE_MS);
        wasLive = true;
        onConnection("live");
        onEvent(event);
      }
    } catch (error) {
      if (error instanceof Refusal && error.problem.status === 401) return onConnection("ended");
      if (error instanceof Refusal) onConnection("refused", error.message);
      else if (!wasLive && !listening.signal.aborted) onConnection("away");
    }
    clearTimeout(silence);
    stop();
    doubtDaemon();
    if (!wasLive) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * The name of each event.
 * @param {Response} response
 */
async function* events(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; (chunk = await reader?.read()) && !chunk.done;) {
    const blocks = (unfinished + chunk.value).split("\n\n");
    unfinished = blocks.pop() ?? "";
    yield* blocks.flatMap((block) => /^event: ?(.*)/m.exec(block)?.[1] ?? []);
  }
}
