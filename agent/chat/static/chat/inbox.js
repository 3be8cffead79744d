import { fetchParts, update } from "./live.js";

const REFRESH_MS = 4000;
const inbox = document.getElementById("inbox");
const title = document.title;

for (;;) {
  const count = inbox.querySelectorAll("[data-needs-answer]").length;
  document.title = count ? `(${count}) ${title}` : title;
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  const fresh = (await fetchParts().catch(() => null))?.getElementById("inbox");
  if (!fresh) continue;
  const focused = inbox.contains(document.activeElement) && document.activeElement.href;
  update(inbox, fresh);
  [...inbox.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}
