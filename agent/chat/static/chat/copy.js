for (const button of document.querySelectorAll("[data-copy]")) {
  button.onclick = async () => {
    const source = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(source); // Where the clipboard is refused, it is ready to copy by hand.
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = button.dataset.done;
    } catch {}
  };
}
