// Server-sent events over fetch, since EventSource can neither POST nor send a token.

/** An answer other than 2xx. Its message is the server's own sentence, if it gave one. */
export class Refused extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** The response if it is a success. Otherwise this throws `Refused`. */
export async function accepted(response) {
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Refused(response.status, body.detail ?? "");
}

/** Read for each call, because signing in to the console in another tab changes it. */
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

/** Yields each event's JSON, which has a `type`. Leaving the loop closes the connection. */
export async function* readEvents(response, onData = () => {}) {
  const reader = (await accepted(response)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  try {
    for (let chunk; !(chunk = await reader.read()).done; ) {
      onData();
      const lines = (unfinished + chunk.value).split("\n");
      unfinished = lines.pop();
      for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

const SILENCE_MS = 50_000; // The server sends a heartbeat every 20 seconds.
const MAX_PAUSE_MS = 15_000;
const FINAL_STATUSES = [401, 403, 404];

/**
 * Follows a conversation until `signal` aborts, resuming after the last message whenever the connection is
 * lost. `onConnection` hears true and false. It rejects with `Refused` when trying again cannot help.
 */
export async function follow(url, { after = 0, headers = () => ({}), signal, onEvent, onConnection }) {
  for (let failures = 0; !signal.aborted; failures += 1) {
    const attempt = new AbortController();
    const stop = () => attempt.abort();
    let watchdog;
    const expectMore = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(stop, SILENCE_MS);
    };
    signal.addEventListener("abort", stop);
    try {
      expectMore();
      const options = { headers: { ...headers(), "Last-Event-ID": after }, signal: attempt.signal };
      let isNew = true;
      for await (const event of readEvents(await fetch(url, options), expectMore)) {
        if (signal.aborted) return;
        if (isNew) onConnection(true);
        [isNew, failures] = [false, 0];
        if (event.type === "message") after = event.id;
        onEvent(event);
      }
    } catch (error) {
      if (signal.aborted) return;
      if (FINAL_STATUSES.includes(error.status)) throw error;
      if (failures) onConnection(false);
    } finally {
      clearTimeout(watchdog);
      signal.removeEventListener("abort", stop);
    }
    await pause(Math.min(400 * 2 ** failures, MAX_PAUSE_MS) * (0.5 + Math.random() / 2));
  }
}

function pause(milliseconds) {
  return new Promise((resolve) => {
    const end = () => {
      removeEventListener("online", end);
      resolve();
    };
    addEventListener("online", end);
    setTimeout(end, milliseconds);
  });
}
