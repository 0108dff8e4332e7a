// Has the server keep what is entered in the form with `data-kept`, under the key in that form's address.
// The browser stores nothing, so that its next user finds no file and no secret. Credentials are not kept at all.

import { FILE_FIELDS, filesSent, isWaiting } from "./attachments.js";
import { beforeSending, post, report } from "./sending.js";

const FILES_ARE_GONE = 205;
const KEEPALIVE_BYTES = 30_000;
const NOT_KEPT = "[type=file], [data-write-only]";
// The answer to a form that is sent in place brings a new element.
const form = () => document.querySelector("form[data-kept]");
const say = (text) => (document.getElementById("saved").textContent = text);
const filesNow = () => FILE_FIELDS.map((name) => form().elements[name].value).join();
let savedFiles = "saved" in form().dataset ? filesNow() : null;
let [edits, savedEdits] = [0, 0];
let saving = null;

export const isUnsaved = () => edits !== savedEdits || isWaiting();

// A reload then asks for the saved form, even after a refusal, and so do Back and a sign-in.
const showAddress = () => history.replaceState(null, "", form().action);

function send() {
  const body = new FormData(form());
  for (const { name } of form().querySelectorAll(NOT_KEPT)) body.delete(name);
  if (filesNow() === savedFiles) for (const name of FILE_FIELDS) body.delete(name);
  body.set("save", "");
  // A small request may outlive the page.
  const keepalive = [...body].flat().join().length < KEEPALIVE_BYTES;
  return post(form().action, body, { keepalive });
}

async function saveAll() {
  if (location.href !== form().action) showAddress();
  say("Saving…");
  let answer;
  do {
    const [seen, files] = [edits, filesNow()];
    answer = await send();
    if (answer.status === FILES_ARE_GONE) savedFiles = null;
    else if (answer.page) [savedEdits, savedFiles] = [seen, files];
  } while (answer.page && (edits !== savedEdits || savedFiles === null));
  say(answer.page ? "Saved for later" : "Not saved");
  report(form(), answer);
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

document.addEventListener("input", ({ target }) => target.form === form() && target.name && !target.matches(NOT_KEPT) && edited());
document.addEventListener("files:changed", edited);
beforeSending(async () => (await filesSent()) && (await save()).page);

// The user may be back from signing in.
addEventListener("focus", async () => {
  if (!form().querySelector("[data-failure]")) return;
  if ((await save()).page) filesSent();
});

addEventListener("beforeunload", (event) => {
  if (!isUnsaved()) return;
  send();
  event.preventDefault();
});
// A page that the browser has kept may be out of date, or another user's.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

if ("saved" in form().dataset) showAddress();
// On a slow link, something may have been typed before this script came.
if ([...form().querySelectorAll("[type=text], textarea")].some((field) => field.value !== field.defaultValue)) edited();
