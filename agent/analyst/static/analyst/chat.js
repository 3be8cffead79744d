// Sends a question and shows the answer as it is written. The finished answer is drawn by the server.
const form = document.querySelector("#analyst-ask");
const { question, csrfmiddlewaretoken: csrf } = form.elements;
const [asked, draft, progress, problem] = ["asked", "draft", "progress", "problem"].map((name) =>
  document.querySelector(`#analyst-${name}`),
);
const words = form.dataset;
let id = words.conversation;

async function post(path, body) {
  const response = await fetch(`/api/agent/conversations${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrf.value },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail, { cause: "refused" });
  return answer;
}

function listen(onState) {
  const events = new EventSource(`/api/agent/conversations/${id}/events`);
  const on = (name, handle) => events.addEventListener(name, (event) => handle(JSON.parse(event.data)));
  on("state", onState);
  on("delta", ({ text }) => (draft.textContent += text));
  on("reset", () => (draft.textContent = ""));
  on("tool", () => {
    draft.textContent = "";
    progress.textContent = words.querying;
  });
  return events;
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
  let events;
  setBusy(true);
  problem.hidden = true;
  asked.textContent = content;
  question.value = "";
  try {
    id ||= (await post("", {})).id;
    history.replaceState(null, "", `${words.home}${id}/`);
    // Listen first, or the opening words would be missed.
    await new Promise((ready) => (events = listen(ready)).addEventListener("error", ready));
    await post(`/${id}/messages`, { content });
    await redraw();
  } catch (error) {
    problem.textContent = error.cause === "refused" ? error.message : words.unreachable;
    problem.hidden = false;
    question.value ||= content;
  } finally {
    events?.close();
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
  const events = listen(({ running }) => {
    if (running) return;
    events.close();
    redraw().finally(() => setBusy(false));
  });
}
