// The page proves who it is with a cookie and the CSRF token. The widget has a bearer token and no cookies.
import { config, isFramed } from "./dom.js";
import { accepted, csrfToken, follow } from "./events.js";

const CONVERSATIONS = "/api/agent/conversations";
const TIMEOUT_MS = 30_000;
let token = "";

export const bearer = { get: () => token, set: (secret) => (token = secret ?? "") };

function headers() {
  if (isFramed) return { Authorization: `Bearer ${token || "none"}` };
  return { "Countersign-Chat": config.slug, "X-CSRFToken": csrfToken() };
}

function request(url, body, extra = {}) {
  return fetch(url, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { ...headers(), "Content-Type": "application/json", ...extra },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
}

const json = async (...call) => (await accepted(await request(...call))).json();

/** One of the chat's own endpoints. */
export async function call(path, body = {}) {
  const answer = await json(config.base + path, body);
  if ("token" in answer) token = answer.token;
  return answer;
}

export const startConversation = async () => (await json(CONVERSATIONS, {})).id;
export const conversations = async () => (await json(CONVERSATIONS)).results.filter((one) => one.title);
export const watch = (id, options) => follow(`${CONVERSATIONS}/${id}/events`, { ...options, headers });

export async function messages(id) {
  const found = [];
  for (let more = true; more; ) {
    const page = await json(`${CONVERSATIONS}/${id}/messages?after=${found.at(-1)?.id ?? 0}`);
    found.push(...page.results);
    more = page.next !== null;
  }
  return found;
}

/** Returns the id of the stored message. The answer comes through `watch`, so a tab holds one stream. */
export async function post(id, content) {
  return (await json(`${CONVERSATIONS}/${id}/messages`, { content }, { Prefer: "respond-async" })).message_id;
}
