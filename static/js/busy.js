// Marks a form as being sent, which its `data-doing` button then says. Returns a function that takes that back.
export function markBusy(form) {
  const button = form.querySelector("[data-doing]");
  const label = button?.textContent;
  form.ariaBusy = "true";
  if (button) button.textContent = button.dataset.doing;
  return () => {
    form.ariaBusy = null;
    if (button) button.textContent = label;
  };
}
