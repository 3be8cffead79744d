import { build, config, fillIn, word } from "./dom.js";

const TONES = {
  delivered: "good", shipped: "good", paid: "good", approved: "good",
  pending: "warn", pending_approval: "warn",
  cancelled: "bad", rejected: "bad", failed: "bad",
};

/** `actions` has `say(sentence)` and `withdraw(card)`. */
export function drawCard(card, actions) {
  const node = card.type === "refund" ? refundCard(card, actions) : orderCard(card, actions);
  node.setAttribute("aria-label", node.querySelector("strong").textContent);
  if (Object.hasOwn(TONES, card.status)) node.querySelector(".badge").classList.add(TONES[card.status]);
  return node;
}

function orderCard(card, actions) {
  const number = card.order_id;
  const node = build("order-card", {
    title: word("order", { number }),
    detail: `${card.date} · ${card.total}`,
    status_label: card.status_label,
    items: card.items.join(" · "),
    tracking: card.tracking_number && word("tracking", { number: card.tracking_number }),
  });
  for (const button of node.querySelectorAll("button")) {
    button.onclick = () => actions.say(fillIn(config.buttons[button.dataset.action], { number }));
  }
  if (!card.refundable) node.querySelector("[data-action=refund]").remove();
  return node;
}

function refundCard(card, actions) {
  const node = build("refund-card", {
    ...card,
    title: word("refund", card),
    detail: `${word("order", { number: card.order_id })} · ${card.reason}`,
  });
  Object.assign(node.dataset, { refund: card.id, status: card.status });
  node.querySelector("button").onclick = () => actions.withdraw(card);
  if (!card.can_withdraw) node.querySelector(".card-actions").remove();
  return node;
}
