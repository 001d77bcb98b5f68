// Gradio runs this with `element` and `trigger` in scope. It tells the server what was clicked, and where.
element.addEventListener("click", (event) => {
  const target = event.target.closest("[data-action]");
  if (!target) return;
  const box = target.getBoundingClientRect();
  const share = (offset, length) => Math.min(Math.max(offset / length, 0), 1);
  trigger("click", {
    action: target.dataset.action,
    key: target.dataset.key ?? null,
    number: target.dataset.number ?? null,
    x: share(event.clientX - box.left, box.width),
    y: share(event.clientY - box.top, box.height),
  });
});
