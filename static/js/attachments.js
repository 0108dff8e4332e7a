// Has the server add, place and remove a form's files. The form then gets a `files:changed` event.

import { onUpload, say } from "./dropzone.js";
import { showOrder } from "./environments.js";
import { take } from "./fragments.js";
import { beforeSending, post, report } from "./sending.js";

export const FILE_FIELDS = ["kept", "aside", "history"];
const SENT_ALONG = ["csrfmiddlewaretoken", "project", "root", "environments", "template", "environment", ...FILE_FIELDS];
const BUTTONS = "#attachments button[name]";

const waiting = [];
let sending = null;

export const isWaiting = () => waiting.length > 0;

function show(form, page, sent) {
  const { environments } = form.elements;
  const root = form.elements.root?.value ?? "";
  const hadFocus = document.activeElement.matches(BUTTONS);
  const rootAnswered = page.querySelector("[name=root]")?.value;
  // What the user has chosen meanwhile stands.
  if (environments.value === sent.get("environments")) environments.value = page.getElementById("attachments").dataset.environments;
  take(page, "attachments");
  if (form.elements.root) form.elements.root.value = root === (sent.get("root") ?? "") ? rootAnswered : root;
  showOrder();
  const question = form.querySelector(".question");
  (question ?? form.querySelector("#attachments > :is(.note.bad, .change)")).scrollIntoView({ block: "nearest" });
  if (hadFocus) (question?.querySelector("button") ?? form.querySelector(".change button") ?? form.elements.files).focus();
}

async function sendWaiting() {
  let wentWell = true;
  while (waiting.length) {
    const [{ fields, names }] = waiting;
    const { form } = document.querySelector(".dropzone input");
    if (names) say(`Sending ${names}…`);
    const body = new FormData();
    for (const [name, value] of await fields) body.append(name, value);
    for (const name of SENT_ALONG) if (form.elements[name]) body.set(name, form.elements[name].value);
    const answer = await post(form.action, body);
    say(answer.page || !names ? "" : `${names} could not be sent.`);
    report(form, answer);
    if (answer.failure === "signed-out") return false; // It is tried again after the sign-in.
    waiting.shift();
    wentWell &&= Boolean(answer.page);
    if (!answer.page) continue;
    show(form, answer.page, body);
    form.dispatchEvent(new Event("files:changed", { bubbles: true }));
  }
  return wentWell;
}

// One at a time, since each answer holds the files of the one before. Resolves to whether all went well.
export function filesSent() {
  sending ??= sendWaiting().finally(() => (sending = null));
  return sending;
}

onUpload((fields, names) => {
  const shown = names.length > 3 ? `${names.length} files` : names.join(", ");
  waiting.push({ fields: fields.then((entries) => [...entries, ["attach", ""]]), names: shown });
  filesSent();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest(BUTTONS);
  if (!button) return;
  event.preventDefault();
  // A second click would land on whatever has taken the button's place.
  if (event.detail > 1 || (button.name !== "remove" && isWaiting())) return void filesSent();
  waiting.push({ fields: [[button.name, button.value]] });
  filesSent();
});

beforeSending(filesSent);
