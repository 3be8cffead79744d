// Each part of the form ends with a blank row. Choosing its column adds another.
document.querySelector("#analyst-editor").addEventListener("change", ({ target }) => {
  const row = target.closest(".an-fields");
  if (!row?.closest("fieldset") || row.nextElementSibling || !row.firstElementChild.value) return;
  const blank = row.cloneNode(true);
  for (const input of blank.querySelectorAll("input")) input.value = "";
  row.after(blank);
});
