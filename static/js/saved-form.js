// Has the server keep what is entered on New stack, under the key in the form's address.
// The browser stores nothing, so that its next user finds no file and no secret.

import { FILE_FIELDS, filesSent, isWaiting } from "./attachments.js";
import { post, report } from "./sending.js";

const FILES_ARE_GONE = 205;
const KEEPALIVE_BYTES = 30_000;
const form = document.getElementById("create");
const state = document.getElementById("saved");
const filesNow = () => FILE_FIELDS.map((name) => form.elements[name].value).join();
let savedFiles = "saved" in form.dataset ? filesNow() : null;
let [edits, savedEdits] = [0, 0];
let saving = null;

export const isUnsaved = () => edits !== savedEdits || isWaiting();

// A reload then asks for the saved form, even after a refusal, and so do Back and a sign-in.
const showAddress = () => history.replaceState(null, "", form.action);

function send() {
  const body = new FormData(form);
  for (const name of ["files", "folder", ...(filesNow() === savedFiles ? FILE_FIELDS : [])]) body.delete(name);
  body.set("save", "");
  // A small request may outlive the page.
  const keepalive = [...body].flat().join().length < KEEPALIVE_BYTES;
  return post(form.action, body, { keepalive });
}

async function saveAll() {
  if (location.href !== form.action) showAddress();
  state.textContent = "Saving…";
  let answer;
  do {
    const [seen, files] = [edits, filesNow()];
    answer = await send();
    if (answer.status === FILES_ARE_GONE) savedFiles = null;
    else if (answer.page) [savedEdits, savedFiles] = [seen, files];
  } while (answer.page && (edits !== savedEdits || savedFiles === null));
  state.textContent = answer.page ? "Saved for later" : "Not saved";
  report(form, answer);
  return answer;
}

// Resolves to the last answer. Calls never overlap.
export function save() {
  saving ??= saveAll().finally(() => (saving = null));
  return saving;
}

function edited() {
  edits += 1;
  save();
}

form.addEventListener("input", ({ target }) => target.name && target.type !== "file" && edited());
form.addEventListener("files:changed", edited);

// The user may be back from signing in.
addEventListener("focus", async () => {
  if (!form.querySelector("[data-failure]")) return;
  if ((await save()).page) filesSent();
});

addEventListener("beforeunload", (event) => {
  if (!isUnsaved()) return;
  send();
  event.preventDefault();
});
// A page that the browser has kept may be out of date, or another user's.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

if ("saved" in form.dataset) showAddress();
// On a slow link, something may have been typed before this script came.
if ([...form.querySelectorAll("[type=text], textarea")].some((field) => field.value !== field.defaultValue)) edited();
