export const byId = (id) => document.getElementById(id);
export const config = JSON.parse(byId("config").textContent);
export const isFramed = config.origins !== null;

const words = new Map([...byId("words").children].map((node) => [node.dataset.word, node.textContent]));

export const fillIn = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);

/** A translated sentence from the page. */
export const word = (name, values = {}) => fillIn(words.get(name) ?? "", values);

/** A copy of a <template>, with each slot set as text, or removed if there is nothing for it. */
export function build(template, slots) {
  const node = byId(template).content.firstElementChild.cloneNode(true);
  for (const slot of node.querySelectorAll("[data-slot]")) {
    slot.textContent = slots[slot.dataset.slot] ?? "";
    if (!slot.textContent) slot.remove();
  }
  return node;
}

/** The time for today, and the date as well for any other day. */
export function when(timestamp) {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  const style = { timeStyle: "short", dateStyle: isToday ? undefined : "medium" };
  return date.toLocaleString(document.documentElement.lang, style);
}

export function announce(text) {
  const line = Object.assign(document.createElement("p"), { textContent: text });
  byId("announcer").append(line);
  setTimeout(() => line.remove(), 2000);
}

export function explain(error) {
  if (!error.status) return word("unreachable");
  return error.message || word(error.status === 403 ? "noCookies" : "broken");
}
