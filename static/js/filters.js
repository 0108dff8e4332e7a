// A form marked `data-filters` puts its fields in the query string as they change; a text field, on Enter.
// `data-resets` names what a change makes pointless.

import { currentQuery, visit } from "./live.js";

const TYPING_MS = 180;
let timer = null;

function send(form) {
  clearTimeout(timer);
  timer = null;
  const query = currentQuery();
  const values = new FormData(form);
  for (const name of form.dataset.resets?.split(" ") ?? []) query.delete(name);
  for (const { name } of form.elements) {
    if (values.get(name)) query.set(name, values.get(name));
    else query.delete(name);
  }
  visit(query, { replace: true });
}

document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches("[data-filters]") || target.type === "text") return;
  clearTimeout(timer);
  if (target.type === "search") timer = setTimeout(send, TYPING_MS, target.form);
  else send(target.form);
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-filters]")) return;
  event.preventDefault();
  send(event.target);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("[data-filters] [type=search]");
  if (event.key !== "/" || !search || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  search.focus();
  search.select();
});

// A link, or the back button, can change the filters too.
document.addEventListener("live:updated", () => {
  for (const field of timer ? [] : document.querySelectorAll("[data-filters] [name]")) {
    if (field.type === "checkbox") field.checked = field.defaultChecked;
    else if (field.options) field.value = field.querySelector("[selected]")?.value ?? "";
    else if (field.matches("[type=text]:focus")) continue;
    // The server trims a search, and the space that was just typed comes before the next word.
    else if (field.matches(":focus") && field.value.trim() === field.defaultValue.trim()) continue;
    else if (field.value !== field.defaultValue) field.value = field.defaultValue;
  }
});
