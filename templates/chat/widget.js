// The Countersign widget. It runs on the shop's site, draws a button, and shows the chat in a frame.
((config) => {
  const script = document.currentScript;
  if (window.Countersign) return;
  if (!config.origins.includes(location.origin)) {
    console.warn(`Countersign: add ${location.origin} to “Your sites” in the shop's settings.`);
    return;
  }
  const address = new URL(config.frame, script.src);
  const STORAGE_KEY = `countersign:${config.slug}`;
  const STYLE = `
    :host { all: initial; }
    button, iframe { position: fixed; z-index: 2147483000; inset-inline-end: 20px; border: 0; }
    button { bottom: 20px; width: 56px; height: 56px; padding: 0; display: grid; place-items: center;
      border-radius: 50%; background: ${config.colours.brand}; color: ${config.colours.ink}; cursor: pointer;
      box-shadow: 0 0 0 1px #8884, 0 6px 20px #0004; transition: scale .15s; }
    button:hover { scale: 1.06; }
    button:focus-visible { outline: 2px solid #000; outline-offset: 2px; box-shadow: 0 0 0 6px #fff; }
    button[data-unread]::after { content: ""; position: absolute; top: 0; right: 0; width: 12px; height: 12px;
      border: 2px solid #fff; border-radius: 50%; background: #dc2626; }
    svg { width: 26px; height: 26px; fill: none; stroke: currentColor; stroke-width: 2;
      stroke-linecap: round; stroke-linejoin: round; }
    iframe { bottom: 88px; width: 400px; height: min(700px, 100dvh - 108px); border-radius: 18px;
      background: Canvas; box-shadow: 0 0 0 1px #8883, 0 16px 56px #0004; }
    @media (max-width: 480px), (max-height: 520px) {
      iframe { inset: 0; width: 100%; height: 100%; border-radius: 0; }
      iframe:not([data-ready]) { z-index: 2147482999; } /* If it never loads, the button still closes it. */
    }
    @media print { button, iframe { display: none; } }
    [hidden] { display: none; }`;
  const ICONS = { open: "M4 6a2 2 0 0 1 2-2h12a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2H9l-5 4z", close: "m6 9 6 6 6-6" };

  const host = document.createElement("countersign-chat");
  const root = host.attachShadow({ mode: "open" });
  const launcher = root.appendChild(document.createElement("button"));
  const drawn = (name) => document.createElementNS("http://www.w3.org/2000/svg", name);
  const icon = launcher.appendChild(drawn("svg")).appendChild(drawn("path"));
  const sheet = new CSSStyleSheet(); // Unlike a style element, this passes the site's security policy.
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];

  // `user` is whom the site said was here when the token was made, and is empty for nobody.
  let kept = stored() ?? { user: "" };
  let voucher = null;
  let frame = null;
  let lastReply = 0;
  let isOpen = false;
  let isIdentified = false;
  let isStored = true;

  function stored() {
    try {
      return JSON.parse(localStorage.getItem(STORAGE_KEY));
    } catch {
      return null;
    }
  }

  function keep(next) {
    kept = next;
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify(kept));
    } catch {
      isStored = false; // Without storage, the chat lasts as long as the page.
    }
  }

  /** Only to notice a change of user. It is the server that checks the signature. */
  function userOf(token) {
    try {
      return JSON.parse(atob(token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))).email.toLowerCase();
    } catch {
      return token;
    }
  }

  function identify(token, { isSignOut = false } = {}) {
    voucher = token || null;
    const user = voucher ? userOf(voucher) : "";
    const hasChanged = user !== kept.user || isSignOut;
    // An anonymous visitor who signs in keeps their conversation. Any other change starts from nothing.
    if (hasChanged && user && !kept.user && !kept.isSignedIn) keep({ ...kept, user });
    else if (hasChanged) keep({ user, retired: kept.token || kept.retired });
    if (hasChanged || !isIdentified || (voucher && !kept.isSignedIn)) {
      isIdentified = true;
      restart();
    }
  }

  /** A new frame holds nothing of the last user's. It loads unopened only when it has work to do. */
  function restart() {
    frame?.remove();
    [frame, lastReply] = [null, 0];
    delete launcher.dataset.unread;
    if (isOpen || kept.retired || kept.isWithPerson || (voucher && !kept.isSignedIn) || isStale()) load();
    draw();
  }

  // A voucher soon expires, so one that may be needed is used while it is fresh.
  const isStale = () => voucher && !(Date.now() - kept.checkedAt < 3_600_000);

  function load() {
    if (!isIdentified) return;
    frame ??= root.appendChild(Object.assign(document.createElement("iframe"), { src: address, title: config.open }));
  }

  function draw() {
    const label = isOpen ? config.close : config.open;
    launcher.hidden = !isIdentified;
    launcher.setAttribute("aria-label", "unread" in launcher.dataset ? `${label}. ${config.unread}` : label);
    launcher.setAttribute("aria-expanded", isOpen);
    icon.setAttribute("d", isOpen ? ICONS.close : ICONS.open);
    if (frame) frame.hidden = !isOpen;
  }

  function showUnread() {
    launcher.dataset.unread = "";
    draw();
  }

  function toggle(wanted) {
    isOpen = wanted;
    if (isOpen) load();
    if (isOpen && lastReply) keep({ ...kept, seenReply: lastReply });
    delete launcher.dataset.unread;
    draw();
    if (frame?.dataset.ready) tell({ type: "toggle", isOpen });
    (isOpen ? frame : launcher)?.focus();
  }

  const tell = (message) => frame.contentWindow.postMessage(message, address.origin);

  addEventListener("message", ({ source, origin, data }) => {
    if (!frame || source !== frame.contentWindow || origin !== address.origin || catchUp()) return;
    if (data.type === "ready") {
      frame.dataset.ready = "yes";
      tell({ type: "hello", token: kept.token, retired: kept.retired, voucher });
      tell({ type: "toggle", isOpen });
    } else if (data.type === "session") {
      keep({ ...kept, retired: undefined, token: data.token, isSignedIn: data.isSignedIn, checkedAt: Date.now() });
    } else if (data.type === "conversation") {
      lastReply = data.lastReply;
      keep({ ...kept, isWithPerson: data.isWithPerson, seenReply: isOpen ? lastReply : kept.seenReply });
      if (lastReply > (kept.seenReply ?? 0)) showUnread();
    } else if (data.type === "unread" && !isOpen) {
      showUnread();
    } else if (data.type === "close") {
      toggle(false);
    }
  });

  /** Another tab, or a later page before the back button, knows better who is here now. */
  function catchUp() {
    const latest = stored();
    if (!latest || !isStored) return false;
    const hasChanged = latest.user !== kept.user || (latest.token || "") !== (kept.token || "");
    kept = latest;
    if (hasChanged) {
      voucher = null;
      restart();
    }
    return hasChanged;
  }

  addEventListener("storage", ({ key }) => key === STORAGE_KEY && catchUp());
  addEventListener("pageshow", ({ persisted }) => persisted && catchUp());
  launcher.onclick = () => toggle(!isOpen);

  window.Countersign = {
    open: () => toggle(true),
    close: () => toggle(false),
    identify: (token) => identify(token),
    signOut: () => identify(null, { isSignOut: true }),
  };
  if ("wait" in script.dataset) draw();
  else identify(script.dataset.token);
  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
  dispatchEvent(new Event("countersign:ready"));
})({{ config|safe }});
