// In the widget, the shop's page keeps the token, since a frame's own cookies and storage may be blocked.
import * as api from "./api.js";
import { config, isFramed } from "./dom.js";

let origin = null;
let isOpen = !isFramed;

export const isShown = () => isOpen;

export function tellHost(type, details = {}) {
  if (origin) parent.postMessage({ type, ...details }, origin);
}

/** Resolves with `{token, retired, voucher}` once one of the shop's own sites has answered. */
export function meetHost(onToggle) {
  if (parent === window) location.replace(config.base);
  return new Promise((resolve) => {
    addEventListener("message", (event) => {
      if (event.source !== parent || !config.origins.includes(event.origin)) return;
      if (event.data?.type === "hello") {
        origin = event.origin;
        resolve(event.data);
      } else if (event.data?.type === "toggle") {
        isOpen = event.data.isOpen;
        onToggle(isOpen);
      }
    });
    parent.postMessage({ type: "ready" }, "*");
  });
}

/** The session of whoever the shop's site says is there now. */
export async function hostedSession(hello) {
  if (hello.retired) {
    api.bearer.set(hello.retired);
    await api.call("sign-out");
    hello.retired = null;
  }
  api.bearer.set(hello.token);
  const session = await api.call("session");
  if (session.email || !hello.voucher) return session;
  try {
    return await api.call("vouch", { token: hello.voucher });
  } catch (error) {
    if (!error.status) throw error;
    console.warn(`Countersign: ${error.message}`); // For the site's developer. The customer can use a code.
    return session;
  }
}
