// A key presses, follows or enters the first element that has it as `data-key`.
document.addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const target = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  if (!target.matches("input, select")) return target.click();
  target.closest("details")?.setAttribute("open", "");
  target.focus();
  target.select?.();
});

// An earlier comment brings its points, unless the tutor has typed some.
document.addEventListener("input", ({target}) => {
  if (target.name === "points") target.dataset.typed = "yes";
  const option = Array.from(target.list?.options ?? []).find(each => each.value === target.value);
  const points = target.form?.elements.points;
  if (option && !points.dataset.typed) points.value = option.dataset.points;
});
