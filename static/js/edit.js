// The page on which a stack is edited. Each edit is saved to the draft, which the server then checks.

import { Assistant } from "./code-assist.js";
import { Draft } from "./draft.js";
import { Editor } from "./code-editor.js";
import { showErrors } from "./fields.js";
import { fetchPage, latest } from "./fragments.js";

const UNCHECKED = "The draft could not be checked. Your next edit tries again.";
const UNSAVED = "Your last edits could not be saved, so no undo will bring them back. Go on?";
const byId = (id) => document.getElementById(id);
const form = byId("draft");
const file = form.elements.file?.value;
const query = new URLSearchParams(location.search);
const draft = new Draft(form, showRefusal);
const editor = file === undefined ? null : new Editor(form.querySelector(".editor"), byId("caret"));
const assistant = form.querySelector(".editor[data-language=yaml]") && new Assistant(form.querySelector(".editor"), editor);
const wide = matchMedia("(width >= 800px)");
let unparsed = false;

function showRefusal({ refusal, stamp, signIn }) {
  byId("unsaved").hidden = !refusal;
  byId("unsaved").firstElementChild.textContent = refusal ?? "";
  byId("overwrite").hidden = byId("reload").hidden = !stamp;
  byId("sign-in").hidden = !signIn;
  byId("overwrite").onclick = () => draft.overwrite(stamp);
  if (refusal) byId("saving").textContent = "Not saved";
}

// What the server will not take can still leave the page.
function downloadTyped() {
  const fields = [...form.querySelectorAll(".form [name]:not([type=checkbox])")].filter(({ value }) => value);
  const values = fields.map(({ name, value }) => [name.replace(/^parameter\./, ""), value]);
  const text = editor ? form.elements.text.value : JSON.stringify(Object.fromEntries(values), null, 2);
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: file?.split("/").pop() ?? "parameters.json" }).click();
}

function showCount(changes) {
  byId("saving").textContent = changes ? `Draft saved: ${changes} change${changes === 1 ? "" : "s"}` : "No changes";
  byId("discard").hidden = !changes;
}

function showProblems(found) {
  byId("problems").replaceWith(found);
  const problems = [...found.querySelectorAll("[data-file]")];
  showErrors(problems);
  const marks = problems.map(({ dataset: mark }) => ({ ...mark, line: +mark.line, column: +mark.column, width: +mark.width }));
  editor?.mark(marks.filter((mark) => mark.file === file));
  for (const button of found.querySelectorAll(".fix")) {
    const problem = button.closest("li").dataset;
    button.hidden = !assistant || problem.file !== file;
    button.onclick = () => {
      editor.goTo(+problem.line, +problem.column);
      assistant.fix(button.textContent);
    };
  }
  unparsed = marks.some((mark) => mark.file === file && mark.code === "syntax");
  for (const link of document.querySelectorAll(".sources [data-file]")) {
    link.dataset.severity = marks.find((mark) => mark.file === link.dataset.file)?.severity ?? "";
  }
}

const check = latest(async (isCurrent) => {
  byId("problems").ariaBusy = "true";
  const found = (await fetchPage(form.dataset.problems))?.getElementById("problems");
  if (!found) {
    byId("problems").ariaBusy = null;
    Object.assign(byId("problems").querySelector("h2"), { className: "", textContent: UNCHECKED });
  } else if (isCurrent() && draft.saved) showProblems(found);
});

function focusParameter(name) {
  const field = [...form.querySelectorAll(".parameter")].find(({ dataset }) => dataset.name === name);
  field?.scrollIntoView({ block: "center" });
  field?.querySelector("[name]").focus();
  return field;
}

form.addEventListener("input", () => (byId("saving").textContent = "Saving…"));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("draft:saved", ({ detail }) => {
  showCount(detail.changes);
  byId("revert").hidden = !detail.changed;
  byId("deleted").hidden = !detail.deleted;
  if (!detail.undoable) byId("undo")?.remove();
  if (detail.changes) byId("other-start")?.remove();
  document.querySelector(".sources [aria-current]")?.toggleAttribute("data-changed", detail.changed);
  if (detail.syntax || unparsed) editor.mark(detail.syntax ? [{ ...detail.syntax, width: 1, severity: "error" }] : []);
  unparsed = Boolean(detail.syntax);
  check();
});
byId("preview").addEventListener("click", () => (byId("saving").textContent = "Working out what would change…"));
byId("reload").addEventListener("click", () => draft.abandon().then(() => location.reload()));
byId("sign-in").addEventListener("click", () => draft.reload());
byId("rescue").addEventListener("click", downloadTyped);

// Whatever comes next reads the draft on the server, so that has to be complete first.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]");
  const problem = link?.closest(".problems li")?.dataset;
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (editor && problem?.file === file) {
    event.preventDefault();
    editor.goTo(+problem.line, +problem.column);
  } else if (problem?.parameter && focusParameter(problem.parameter)) {
    event.preventDefault();
  } else if (!draft.saved) {
    event.preventDefault();
    if ((await draft.save()) || !link.closest("main")) location.assign(link.href);
  }
});

document.addEventListener("submit", async (event) => {
  const { target, submitter } = event;
  if (target === form || draft.saved) return;
  event.preventDefault();
  await draft.save(); // Even for a button that discards the text, since its undo brings back what was saved.
  if (!draft.saved && "discards" in target.dataset && confirm(UNSAVED)) await draft.abandon();
  if (draft.saved) setTimeout(() => target.requestSubmit(submitter));
});

document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !["s", "Enter"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "s") draft.save();
  else byId("preview").click();
});

wide.onchange = () => (document.querySelector(".sources > details").open = wide.matches);
wide.onchange();
document.querySelector(".sources li [aria-current]")?.scrollIntoView({ block: "nearest" });
showCount(+byId("saving").dataset.changes);
editor?.goTo(parseInt(query.get("line")) || 1);
focusParameter(query.get("parameter"));
check();
