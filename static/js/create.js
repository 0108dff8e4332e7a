// The create form. After each change the server answers with the parameters' fields,
// and then, which may take much longer, with the diagnostics and the graph.

import { filesSent } from "./attachments.js";
import { markBusy } from "./busy.js";
import { filter, showErrors } from "./fields.js";
import { choices, makeFoldable } from "./planned-graph.js";
import { latest, take } from "./fragments.js";
import { isUnsaved, save } from "./saved-form.js";
import { post } from "./sending.js";

const PAUSE_MS = 400;
const SHAPING = ["root", "template", "environment", "environments"];
const byId = (id) => document.getElementById(id);
const form = byId("create");
let edits = 0;
let timer;
let reshaped = false;

const markFields = () => showErrors(document.querySelectorAll("#diagnostics > [data-parameter]"));

async function ask(question) {
  const body = new FormData(form);
  for (const name of ["files", "folder", "history"]) body.delete(name);
  body.set(question, "");
  byId("checking").textContent = "Checking…";
  const { page } = await post(`${form.action}&${choices}`, body);
  if (!page) byId("checking").textContent = "Could not be checked. Your next change tries again.";
  return page;
}

const shape = latest(async () => {
  const seen = edits;
  reshaped = false;
  const page = await ask("shape");
  if (!page) return (reshaped = true);
  if (seen !== edits) return shape(); // These fields lack what was typed meanwhile.
  take(page, "parameters");
  document.querySelectorAll("[data-filter]").forEach(filter);
  check();
});

const check = latest(async (isCurrent) => {
  const page = await ask("check");
  if (!isCurrent() || !page) return;
  byId("checking").textContent = "";
  take(page, "verdict", "planned-graph", "diagnostics");
  markFields();
});

makeFoldable(check);

form.addEventListener("files:changed", () => {
  edits += 1;
  shape();
});

form.addEventListener("input", ({ target }) => {
  if (!target.name || target.name === "name" || target.type === "file") return;
  edits += 1;
  reshaped ||= SHAPING.includes(target.name);
  target.ariaInvalid = null;
  target.parentElement.querySelector("ul.errorlist")?.remove();
  clearTimeout(timer);
  timer = setTimeout(() => (reshaped ? shape() : check()), PAUSE_MS);
});

// The form leaves only with all its files, and only once it is saved, which also shows that the session lasts.
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  const rest = markBusy(form);
  const { page, failure } = (await filesSent()) ? await save() : {};
  if (page) return form.submit();
  if (failure === "signed-out" && !isUnsaved()) return location.reload();
  rest();
});

markFields();
// A refusal has said more than a check can, which needs no values.
if (!document.querySelector("#diagnostics > *") && (form.elements.root || form.elements.template.value)) check();
