import { follow } from "./events.js";
import { fetchParts, update } from "./live.js";

const [desk, transcript, reply, problem, offline] = ["desk", "transcript", "reply", "problem", "offline"].map((id) =>
  document.getElementById(id),
);
const list = transcript.querySelector(".tr-list");
let queue = Promise.resolve();
let isRefreshQueued = false;
let stream = null;

/** Requests go one at a time, so that an older view never replaces a newer one. */
const inTurn = (work) => (queue = queue.then(work));

function show(parts) {
  const wasAtEnd = transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < 60;
  for (const id of ["standing", "customer", "hint"]) update(document.getElementById(id), parts.getElementById(id));
  const shown = new Map([...list.children].map((entry) => [entry.dataset.key, entry]));
  for (const entry of parts.querySelectorAll("[data-key]")) {
    if (shown.has(entry.dataset.key)) update(shown.get(entry.dataset.key), entry);
    else list.append(entry);
  }
  if (wasAtEnd) transcript.scrollTop = transcript.scrollHeight;
}

function showProblem(text) {
  problem.textContent = text;
  problem.hidden = !text;
}

function refresh() {
  if (isRefreshQueued) return;
  isRefreshQueued = true;
  inTurn(() => {
    isRefreshQueued = false;
    return fetchParts().then(show).catch(() => setTimeout(refresh, 5000));
  });
}

desk.addEventListener("submit", (event) => {
  event.preventDefault();
  const body = new FormData(event.target, event.submitter);
  if (event.target === reply) reply.text.value = "";
  reply.text.focus();
  inTurn(async () => {
    try {
      const parts = await fetchParts(body);
      transcript.scrollTop = transcript.scrollHeight;
      show(parts);
      showProblem(parts.getElementById("problem").textContent);
    } catch {
      showProblem(problem.dataset.failed);
    }
    if (!problem.hidden) reply.text.value = [body.get("text"), reply.text.value].filter(Boolean).join("\n");
  });
});

reply.text.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  reply.requestSubmit();
};

/** Browsers allow few connections to a host, and staff open many tabs, so only a visible one listens. */
function listen() {
  stream?.abort();
  if (document.hidden) return;
  stream = new AbortController();
  follow(desk.dataset.events, {
    after: desk.dataset.after,
    signal: stream.signal,
    onConnection: (isUp) => (offline.hidden = isUp),
    onEvent: ({ type }) => (type === "state" || type === "message") && refresh(),
  }).catch(() => showProblem(problem.dataset.failed));
}

transcript.scrollTop = transcript.scrollHeight;
document.addEventListener("visibilitychange", listen);
listen();
