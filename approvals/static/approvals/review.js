// Keyboard shortcuts, and guards against deciding the next request by accident.

const FIELDS = "input:not([type=hidden]), textarea, select";

document.addEventListener("keydown", (event) => {
  const inField = event.target.matches(FIELDS);
  const panel = event.target.closest(".rv-actions details, .rv-filter");
  if (event.key === "Escape" && panel) {
    panel.open = false;
    panel.querySelector("summary").focus();
  } else if (event.key === "Enter" && inField && (event.ctrlKey || event.metaKey)) {
    event.target.form?.requestSubmit();
  } else if (!inField && !event.ctrlKey && !event.metaKey && !event.altKey && /^[a-z]$/i.test(event.key)) {
    const control = document.querySelector(`[data-key=${event.key.toLowerCase()}]`);
    // A key that is held down would repeat on the page that follows.
    if (control && !event.repeat) {
      event.preventDefault();
      reach(control);
    }
  }
});

// A stray key never moves money: it only brings the focus to a button, and Enter presses that.
function reach(control) {
  if (control.matches("summary")) {
    control.parentElement.open = true;
    focusFirstField(control.parentElement);
  } else if (control.matches("a")) {
    control.click();
  } else {
    control.focus();
  }
}

function focusFirstField(panel) {
  panel.querySelector(FIELDS)?.focus();
}

for (const summary of document.querySelectorAll(".rv-actions summary")) {
  summary.addEventListener("click", () => requestAnimationFrame(() => focusFirstField(summary.parentElement)));
}
document.querySelectorAll(".rv-actions details[open]").forEach(focusFirstField);

// The next request has its button in the same place, where the second half of a double click would land.
for (const button of document.querySelectorAll(".rv-actions button")) {
  button.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
}
