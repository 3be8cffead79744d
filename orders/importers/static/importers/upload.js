// Most files take a moment, so the first looks come quickly.
const FIRST_POLL_MILLISECONDS = 50;
const SLOWEST_POLL_MILLISECONDS = 1000;

const picker = document.querySelector("input[data-max-bytes]");
if (picker) {
  const sending = document.getElementById("sending");
  const button = picker.form.querySelector("button");
  picker.addEventListener("change", () => {
    const tooLarge = picker.files[0]?.size > Number(picker.dataset.maxBytes);
    picker.setCustomValidity(tooLarge ? picker.dataset.tooLarge : "");
    picker.reportValidity();
  });
  const showSending = (isSending) => {
    sending.hidden = !isSending;
    button.disabled = isSending;
  };
  picker.form.addEventListener("submit", () => showSending(true));
  addEventListener("pageshow", () => showSending(false));
}

const working = document.querySelector("[data-progress-url]");
if (working) {
  const bar = working.querySelector("progress");
  const status = working.querySelector("[role=status]");
  let pause = FIRST_POLL_MILLISECONDS;
  const poll = async () => {
    // A server that is restarting takes the job up again, so a failed request is simply repeated.
    const response = await fetch(working.dataset.progressUrl).catch(() => null);
    if (response?.redirected || (response?.status >= 400 && response.status < 500)) return location.reload();
    if (response?.ok) {
      const progress = await response.json();
      if (!progress.working) return location.reload();
      status.textContent = progress.text;
      if (progress.done) Object.assign(bar, { max: progress.all, value: progress.done });
      else bar.removeAttribute("value");
    }
    pause = Math.min(pause * 1.25, SLOWEST_POLL_MILLISECONDS);
    setTimeout(poll, pause);
  };
  setTimeout(poll, pause);
}
