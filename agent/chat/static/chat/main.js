import * as api from "./api.js";
import { Conversation } from "./conversation.js";
import { announce, build, byId, config, explain, isFramed, when, word } from "./dom.js";
import { hostedSession, isShown, meetHost, tellHost } from "./host.js";
import * as log from "./log.js";
import { openSignIn, setUpSignIn } from "./sign-in.js";

const NOBODY = { active: false, email: null, vouched: false };
const RETRY_MS = 3000;
const text = byId("text");
const title = document.title;
const hasKeyboard = matchMedia("(pointer: fine)").matches;
let session = NOBODY;
let current = null;
let hasJustSignedIn = false;

const showProblem = (sentence) => (byId("problem").textContent = sentence);

const page = {
  say,
  withdraw,
  isVisible: () => !document.hidden && isShown(),
  onChange: offerReplies,
  onNews() {
    if (page.isVisible()) return;
    document.title = `${word("unread")} · ${title}`;
    tellHost("unread");
  },
  async onRefused(error) {
    const was = session;
    await (ready = resume(() => api.call("session")));
    if (was.active && !session.active) showProblem(word("signedOut"));
    else if (error.status === 404 && was.email === session.email) showProblem(word("gone"));
  },
};

function setSession(next) {
  session = next;
  document.body.dataset.who = session.email ? "customer" : "visitor";
  byId("who").textContent = session.email ? word("signedIn", session) : word("support");
  byId("open-sign-in").hidden = !!session.email;
  byId("account-email").textContent = session.email ?? "";
  byId("account").hidden = !session.email || session.vouched; // The shop's site signs its own users out.
  tellHost("session", { token: session.active ? api.bearer.get() : "", isSignedIn: !!session.email });
}

function show(id) {
  current?.close();
  current = new Conversation(id, page);
  showProblem("");
  return current.load();
}

/** Finds out who is here and shows the conversation that the address names, or else their latest. */
async function resume(findSession) {
  current?.close();
  current = null;
  log.clear();
  byId("history").replaceChildren();
  for (;;) {
    try {
      setSession(await findSession());
      const wanted = location.hash.slice(1);
      const own = session.active && wanted !== "new" ? await api.conversations() : [];
      return await show((own.find((one) => one.id === wanted) ?? own[0])?.id ?? null);
    } catch (error) {
      if (error.status) showProblem(explain(error));
      else byId("offline").hidden = false;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

const remember = (id) => history.replaceState(null, "", id ? `#${id}` : location.pathname);

function choose(id) {
  remember(id ?? "new");
  show(id).catch((error) => showProblem(explain(error)));
}

function offerReplies() {
  if (!current) return;
  const isIdle = !current.isRunning && current.state !== "staff";
  const answered = isIdle && current.latest?.role === "assistant";
  let sentences = answered ? current.latest.suggestions : [];
  if (log.isEmpty() || (isIdle && hasJustSignedIn)) sentences = config.starters[document.body.dataset.who];
  const choices = sentences.map((sentence) => [sentence, () => say(sentence)]);
  log.suggest(answered && !session.email ? [[word("signIn"), openSignIn], ...choices] : choices);
  tellHost("conversation", { isWithPerson: current.state !== "agent", lastReply: current.lastReply });
}

async function say(content) {
  showProblem("");
  hasJustSignedIn = false;
  if (hasKeyboard) text.focus();
  try {
    await ready;
    await current.send(content, async () => session.active || setSession(await api.call("visit")));
    if (location.hash === "#new") remember(current.id);
  } catch (error) {
    setText(text.value ? `${content}\n${text.value}` : content);
    if (error.status === 401 || error.status === 404) await page.onRefused(error);
    else showProblem(explain(error));
  }
}

function withdraw(card) {
  const dialog = byId("withdraw");
  byId("withdraw-what").textContent = word("withdraw", { amount: card.amount, number: card.order_id });
  dialog.returnValue = "";
  dialog.onclose = async () => {
    if (dialog.returnValue !== "yes") return;
    try {
      log.updateRefund(await api.call(`refunds/${card.id}/withdraw`), page);
      byId("scroller").focus({ preventScroll: true });
    } catch (error) {
      showProblem(explain(error));
    }
  };
  dialog.showModal();
}

function setText(value) {
  if (text.value !== value) text.value = value;
  text.style.height = "auto";
  if (value) text.style.height = `${text.scrollHeight}px`;
  byId("send").classList.toggle("is-ready", value.trim() !== "");
}

function setUpComposer() {
  text.oninput = () => setText(text.value);
  text.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byId("composer").requestSubmit();
  };
  byId("composer").onsubmit = (event) => {
    event.preventDefault();
    const content = text.value.trim();
    const [length, limit] = [[...content].length, Number(text.dataset.limit)];
    if (length > limit) return showProblem(word("tooLong", { length, limit }));
    if (!content) return;
    setText("");
    say(content);
  };
}

async function openMenu() {
  byId("menu").showModal();
  const own = session.active ? await api.conversations().catch(() => []) : [];
  const entries = own.map(({ id, title, updated_at }) => {
    const entry = build("history-entry", { title, when: when(updated_at) });
    entry.firstElementChild.onclick = () => choose(id);
    entry.firstElementChild.setAttribute("aria-current", id === current?.id);
    return entry;
  });
  byId("history").replaceChildren(...entries);
}

async function signOut() {
  try {
    const nobody = await api.call("sign-out");
    remember(null);
    setText("");
    await (ready = resume(() => nobody));
  } catch (error) {
    showProblem(explain(error));
  }
}

function onSignedIn(next) {
  hasJustSignedIn = true;
  announce(word("signedIn", next));
  if (current?.id) remember(current.id);
  ready = resume(() => next);
  if (hasKeyboard) text.focus();
}

function onVisibility() {
  if (page.isVisible()) document.title = title;
  current?.visibilityChanged();
}

/** The cookie is shared, so someone may have signed in or out in another tab. */
async function checkCookie() {
  if (isFramed || document.hidden || !current) return;
  const now = await api.call("session").catch(() => session);
  if (now.email !== session.email) ready = resume(() => now);
}

async function start() {
  if (!isFramed) return resume(() => api.call("session"));
  byId("close-widget").onclick = () => tellHost("close");
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !document.querySelector("dialog[open]")) tellHost("close");
  });
  const hello = await meetHost((isOpen) => {
    onVisibility();
    if (isOpen) (hasKeyboard ? text : byId("scroller")).focus();
  });
  return resume(() => hostedSession(hello));
}

setUpComposer();
setUpSignIn(onSignedIn);
byId("open-menu").onclick = openMenu;
byId("new-conversation").onclick = () => choose(null);
byId("ask-person").onclick = () => say(config.buttons.person);
byId("sign-out").onclick = signOut;
document.addEventListener("visibilitychange", onVisibility);
document.addEventListener("visibilitychange", checkCookie);
for (const dialog of document.querySelectorAll("dialog")) {
  // In the capturing phase, so that the dialog has let go of the focus before a button moves it.
  dialog.addEventListener("click", ({ target }) => target.closest("[data-close]") && dialog.close(), true);
}
let ready = start();
