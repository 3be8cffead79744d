// Sends a question and shows the answer as it is written. The finished answer is drawn by the server.
import { Refused, accepted, csrfToken, follow, readEvents } from "../chat/events.js";

const API = "/api/agent/conversations";
const form = document.querySelector("#analyst-ask");
const { question } = form.elements;
const [asked, draft, progress, problem] = ["asked", "draft", "progress", "problem"].map((name) =>
  document.querySelector(`#analyst-${name}`),
);
const words = form.dataset;
let id = words.conversation;

function post(path, body) {
  const headers = { Accept: "text/event-stream", "Content-Type": "application/json", "X-CSRFToken": csrfToken() };
  return fetch(API + path, { method: "POST", headers, body: JSON.stringify(body) }).then(accepted);
}

function show(event) {
  if (event.type === "delta") draft.textContent += event.text;
  if (event.type === "reset" || event.type === "tool") draft.textContent = "";
  if (event.type === "tool") progress.textContent = words.querying;
}

function setBusy(busy) {
  form.querySelector("button").disabled = busy;
  progress.textContent = busy ? words.thinking : "";
  draft.textContent = "";
}

async function redraw() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of ["#analyst-turns", "#analyst-earlier"]) {
    document.querySelector(part).replaceChildren(...page.querySelector(part).childNodes);
  }
  [...document.querySelectorAll("#analyst-turns .an-question")].at(-1)?.scrollIntoView();
}

async function ask(content) {
  setBusy(true);
  problem.hidden = true;
  asked.textContent = content;
  question.value = "";
  try {
    id ||= (await (await post("", {})).json()).id;
    history.replaceState(null, "", `${words.home}${id}/`);
    for await (const event of readEvents(await post(`/${id}/messages`, { content }))) show(event);
    await redraw();
  } catch (error) {
    problem.textContent = (error instanceof Refused && error.message) || words.unreachable;
    problem.hidden = false;
    question.value ||= content;
  } finally {
    asked.textContent = "";
    setBusy(false);
    question.focus({ preventScroll: true });
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (question.value.trim() && !form.querySelector("button").disabled) ask(question.value);
});
question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
for (const example of document.querySelectorAll("[data-example]")) {
  example.addEventListener("click", () => {
    question.value = example.textContent;
    form.requestSubmit();
  });
}

// The page was opened while an answer was under way.
if ("running" in words) {
  setBusy(true);
  const answered = new AbortController();
  const onEvent = (event) => (event.type === "state" && !event.running ? answered.abort() : show(event));
  await follow(`${API}/${id}/events`, { signal: answered.signal, onEvent, onConnection() {} });
  await redraw();
  setBusy(false);
}
