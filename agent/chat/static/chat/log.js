// The messages on the screen, the reply being written, and the suggestions beneath them.
import { drawCard } from "./cards.js";
import { announce, build, byId, when, word } from "./dom.js";

const [log, scroller, draft, replies] = ["log", "scroller", "draft", "replies"].map(byId);
const SAME_TURN_MS = 5 * 60_000;
let partial = "";
let previous = null;
let isAtEnd = true;
let unread = null; // a reply that came all at once: if it is taller than the screen, its first line stays in view

scroller.addEventListener("scroll", () => {
  isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60;
  if (isAtEnd && scroller.scrollTop > unread?.offsetTop) unread = null;
  byId("to-latest").hidden = isAtEnd;
});
byId("to-latest").onclick = () => {
  scrollToEnd();
  scroller.focus();
};
new ResizeObserver(keepUp).observe(scroller);

export function scrollToEnd() {
  isAtEnd = true;
  unread = null;
  keepUp();
}

/** Someone who has scrolled up to read is left where they are. */
function keepUp() {
  if (!isAtEnd) return;
  scroller.scrollTop = unread ? unread.offsetTop - 8 : log.firstChild ? scroller.scrollHeight : 0;
}

export function clear() {
  log.replaceChildren();
  byId("announcer").replaceChildren();
  previous = null;
  showWriting(false);
  suggest([]);
  scrollToEnd();
}

export const isEmpty = () => !log.firstChild;

const authorOf = (message) => word(message.built_in ? "builtIn" : message.role);

function draw(message) {
  const node = build("message", { author: authorOf(message) });
  node.classList.add(message.role);
  Object.assign(node.querySelector("time"), { dateTime: message.created_at, textContent: when(message.created_at) });
  const bubble = node.querySelector(".bubble");
  if (message.html) {
    bubble.innerHTML = message.html; // Rendered by the server, with no raw HTML, images or foreign links.
    for (const link of bubble.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noopener" });
  } else {
    bubble.textContent = message.content;
    bubble.classList.add("plain");
  }
  return node;
}

/** Shows what is being sent. The stored message takes its place when it arrives. */
export function addPending(content) {
  const node = draw({ role: "user", content, created_at: new Date().toISOString() });
  node.classList.add("pending", "fresh");
  log.append(node);
  scrollToEnd();
  return node;
}

export function add(message, actions, { isNews }) {
  const node = draw(message);
  const pending = [...log.querySelectorAll(".pending")];
  // The stream can bring a message before the receipt that gives its id.
  const isSame = (one) => Number(one.dataset.id) === message.id || one.children[1].textContent === message.content;
  const own = message.role === "user" && pending.find(isSame);
  const sincePrevious = previous && new Date(message.created_at) - new Date(previous.created_at);
  node.classList.toggle("continued", !!previous && authorOf(previous) === authorOf(message) && sincePrevious < SAME_TURN_MS);
  node.classList.toggle("fresh", isNews && !own && !partial);
  for (const card of message.cards) {
    if (card.type === "refund") updateRefund(card, actions);
    if (message.role === "notice") {
      // Two cards in a row would look like two refunds. Further apart, only the latest notice keeps one.
      if (previous?.cards.some(({ id }) => id === card.id)) continue;
      log.querySelector(`.notice [data-refund="${card.id}"]`)?.remove();
    }
    node.querySelector(".cards").append(drawCard(card, actions));
  }
  log.insertBefore(node, pending[0] ?? null);
  if (own) own.remove();
  previous = message;
  unread = isNews && message.built_in ? node : null;
  if (isNews && message.role !== "user") announce(`${authorOf(message)} ${node.children[1].textContent}`);
  keepUp();
}

export function updateRefund(card, actions) {
  for (const old of log.querySelectorAll(`[data-refund="${card.id}"]`)) old.replaceWith(drawCard(card, actions));
}

export function showWriting(isWriting) {
  if (isWriting && draft.hidden) announce(word("typing"));
  if (draft.hidden || !isWriting) restartDraft();
  draft.hidden = !isWriting;
  keepUp();
}

export function restartDraft(tool = null) {
  partial = "";
  byId("draft-text").replaceChildren();
  byId("activity").textContent = tool === null ? "" : word(`tool:${tool}`) || word("tool");
  keepUp();
}

/** Unfinished Markdown is only ever text: bold is shown, and a link waits for the server's verdict. */
export function extendDraft(text) {
  partial += text;
  const pieces = partial.replace(/!?\[([^\]\n]*)\]\([^)\n]*\)?/g, "$1").split("**");
  const bold = (piece) => Object.assign(document.createElement("strong"), { textContent: piece });
  byId("draft-text").replaceChildren(...pieces.map((piece, index) => (index % 2 ? bold(piece) : piece)));
  byId("activity").textContent = "";
  keepUp();
}

/** Each choice is `[label, onClick]`. */
export function suggest(choices) {
  if (replies.contains(document.activeElement)) scroller.focus({ preventScroll: true });
  replies.replaceChildren(
    ...choices.map(([textContent, onclick]) => Object.assign(document.createElement("button"), { textContent, onclick })),
  );
  keepUp();
}
