import * as api from "./api.js";
import { byId, config, explain, isFramed, word } from "./dom.js";

const [dialog, email, code] = ["sign-in", "email", "code"].map(byId);
const AWAITED = `countersign:${config.slug}:awaiting-code`;
const CODE_LIFETIME_MS = 10 * 60_000;
let isBusy = false;

/** A phone may reload this tab while its owner looks for the code. Storage can be blocked, which is fine. */
function awaited(address) {
  try {
    if (address === undefined) {
      const kept = JSON.parse(sessionStorage.getItem(AWAITED));
      return kept && Date.now() - kept.at < CODE_LIFETIME_MS ? kept.address : "";
    }
    if (!isFramed) sessionStorage.setItem(AWAITED, JSON.stringify({ address, at: Date.now() }));
  } catch {}
  return "";
}

function showStep(field, sentence = "codeSent") {
  byId("email-form").hidden = field !== email;
  byId("code-form").hidden = field !== code;
  byId("code-sent").textContent = field === code ? word(sentence, { email: email.value }) : "";
  code.value = "";
  showProblem(field, "");
  field.focus();
}

function showProblem(field, text) {
  byId(`${field.id}-problem`).textContent = text;
  field.setAttribute("aria-invalid", text !== "");
}

const attempt = (field, work) => async (event) => {
  event.preventDefault();
  if (isBusy) return;
  isBusy = true;
  showProblem(field, "");
  try {
    await work();
  } catch (error) {
    showProblem(field, explain(error));
    field.select();
  } finally {
    isBusy = false;
  }
};

async function requestCode(sentence) {
  await api.call("code", { email: email.value });
  awaited(email.value);
  showStep(code, sentence);
}

export function openSignIn() {
  const address = awaited() || (byId("code-form").hidden ? "" : email.value);
  email.value = address || email.value;
  dialog.showModal();
  showStep(address ? code : email);
}

export function setUpSignIn(onSignedIn) {
  byId("open-sign-in").onclick = openSignIn;
  byId("email-form").onsubmit = attempt(email, () => requestCode("codeSent"));
  byId("resend").onclick = attempt(code, () => requestCode("codeResent"));
  byId("other-email").onclick = () => {
    awaited("");
    showStep(email);
  };
  byId("code-form").onsubmit = attempt(code, async () => {
    const session = await api.call("sign-in", { email: email.value, code: code.value });
    email.value = awaited("");
    showStep(email);
    dialog.close();
    onSignedIn(session);
  });
  code.oninput = () => {
    if (code.value.replace(/\D/g, "").length === 6) byId("code-form").requestSubmit();
  };
}
