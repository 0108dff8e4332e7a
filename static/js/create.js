// The create form. After each change the server answers with the files and the parameters' fields,
// and then, which may take much longer, with the diagnostics and the graph.

import { say } from "./dropzone.js";
import { leaveOutAll, place, showOrder } from "./environments.js";
import { filter, showErrors } from "./fields.js";
import { choices, makeFoldable } from "./planned-graph.js";
import { fetchPage, latest, submitOnce, take } from "./fragments.js";

const PAUSE_MS = 400;
const SHAPING = ["root", "template", "environment", "environments"];
const byId = (id) => document.getElementById(id);
const form = byId("create");
const pickers = [form.elements.files, form.elements.folder];
const removals = [];
let edits = 0;
let timer;
let reshaped = false;

const markFields = () => showErrors(document.querySelectorAll("#diagnostics > [data-parameter]"));

// One at a time, since each answer holds the files of the one before.
const attach = latest(async () => {
  const [body, seen] = [new FormData(form), edits];
  const sent = pickers.map((input) => input.files[0]);
  const removed = removals.length;
  for (const name of removals) body.append("remove", name);
  body.set("attach", "");
  reshaped = false;
  const page = await fetchPage(form.action, body);
  byId("upload-failed").hidden = Boolean(page);
  if (!page) return (reshaped = true);
  if (removed || sent.some(Boolean)) {
    removals.splice(0, removed);
    take(page, "attachments");
    showOrder();
    for (const [index, input] of pickers.entries()) if (input.files[0] === sent[index]) input.value = "";
    say("");
  }
  if (seen !== edits) return attach(); // These fields lack what was typed meanwhile.
  take(page, "parameters");
  document.querySelectorAll("[data-filter]").forEach(filter);
  check();
});

const check = latest(async (isCurrent) => {
  const body = new FormData(form);
  for (const input of pickers) body.delete(input.name);
  body.set("check", "");
  byId("checking").textContent = "Checking…";
  const page = await fetchPage(`${form.action}?${choices}`, body);
  if (!isCurrent()) return;
  byId("checking").textContent = page ? "" : "Could not be checked. Your next change tries again.";
  if (!page) return;
  take(page, "verdict", "planned-graph", "diagnostics");
  markFields();
});

makeFoldable(check);
submitOnce(form, "Creating…");

form.addEventListener("files:chosen", attach);

form.addEventListener("input", ({ target }) => {
  if (!target.name || target.name === "name" || target.type === "file") return;
  edits += 1;
  reshaped ||= SHAPING.includes(target.name);
  target.ariaInvalid = null;
  target.parentElement.querySelector("ul.errorlist")?.remove();
  clearTimeout(timer);
  timer = setTimeout(() => (reshaped ? attach() : check()), PAUSE_MS);
});

form.addEventListener("click", (event) => {
  const { name, value } = event.target;
  if (name !== "remove") return;
  event.preventDefault();
  removals.push(value);
  if (value === "/") leaveOutAll();
  else place(value);
  attach();
});

markFields();
// A refusal has said more than a check can, which needs no values.
if (!document.querySelector("#diagnostics > *") && (form.elements.root || form.elements.template.value)) check();
