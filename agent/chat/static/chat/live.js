// Console pages that keep themselves current by fetching their own changing parts.

/** The parts as a document. It rejects if the answer is anything else, such as the sign-in page. */
export async function fetchParts(body) {
  const options = { method: body ? "POST" : "GET", body, headers: { "Countersign-Live": "1" }, redirect: "error" };
  const response = await fetch(location.pathname, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Untouched when nothing has changed, so that focus and selection stay. */
export function update(node, fresh) {
  if (node.textContent !== fresh.textContent) node.replaceChildren(...fresh.childNodes);
}
