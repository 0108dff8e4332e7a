// The fields of parameters: their errors, finding one among many, and values of several lines.

// An input would drop the line breaks, which ruins a key or a certificate.
function asTextArea(input) {
  const area = document.createElement("textarea");
  for (const { name, value } of input.attributes) if (!["type", "value"].includes(name)) area.setAttribute(name, value);
  Object.assign(area, { rows: 4, className: input.type === "password" ? "concealed" : "", value: input.value });
  area.setSelectionRange(input.selectionStart, input.selectionEnd);
  input.replaceWith(area);
  return area;
}

export function setValue(control, value) {
  (control.matches(".parameter input") && value.includes("\n") ? asTextArea(control) : control).value = value;
}

// Each problem is an element with a `data-parameter`, a `data-severity` and a `data-message`.
export function showErrors(problems) {
  const errors = [...problems].map(({ dataset }) => dataset).filter(({ severity }) => severity === "error");
  for (const field of document.querySelectorAll(".parameter")) {
    const message = errors.find(({ parameter }) => parameter === field.dataset.name)?.message ?? "";
    field.querySelector(".errorlist").textContent = message;
    field.querySelector("[name]").ariaInvalid = message ? "true" : null;
  }
}

export function filter(search) {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const item of document.querySelectorAll(search.dataset.filter)) {
    item.hidden = !words.every((word) => item.dataset.words.toLowerCase().includes(word));
  }
}

// A search is no edit, and Enter in it submits nothing.
for (const name of ["input", "change", "keydown"]) {
  const handle = (event) => {
    if (!event.target.dataset?.filter) return;
    if (event.key === "Enter") event.preventDefault();
    if (name === "keydown") return;
    event.stopPropagation();
    filter(event.target);
  };
  document.addEventListener(name, handle, { capture: true });
}

document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text");
  if (!event.target.matches?.(".parameter input[placeholder]") || !text.trim().includes("\n")) return;
  event.preventDefault();
  asTextArea(event.target).focus();
  document.execCommand("insertText", false, text);
});
