// Saves a form to the draft on the server. What the server has not yet taken is kept in the tab's own
// storage, so that it outlasts a reload. The form gets a `draft:saved` event with the server's answer.

import { setValue } from "./fields.js";
import { renewToken } from "./sending.js";

const PAUSE_MS = 300;
const RETRY_MS = 2000;
const OFFLINE = "The server is not answering. Your edits are kept in this tab, and will be saved when it does.";
const SIGNED_OUT = "Your sign-in has ended. Your edits are kept in this tab, and will be saved once you sign in again.";
const BARRED = "You are signed out, or may no longer edit this stack. Your edits are kept in this tab.";

export class Draft {
  #form;
  #report;
  #key;
  #edits = 0;
  #savedEdits = 0;
  #isKept = false;
  #timer;
  #sending = Promise.resolve();

  // `report` is told what stands in the way of saving, if anything does.
  constructor(form, report) {
    [this.#form, this.#report] = [form, report];
    this.#key = JSON.stringify(["draft", form.dataset.owner, form.action, form.elements.file?.value]);
    this.#restore();
    form.addEventListener("input", () => this.#edited());
    for (const name of ["online", "focus"]) addEventListener(name, () => this.save());
    addEventListener("beforeunload", (event) => this.saved || event.preventDefault());
  }

  get saved() {
    return this.#savedEdits === this.#edits;
  }

  // Resolves to whether the server has everything.
  save() {
    clearTimeout(this.#timer);
    this.#sending = this.#sending.then(() => this.saved || this.#send()).then(() => this.saved);
    return this.#sending;
  }

  overwrite(stamp) {
    this.#form.elements.stamp.value = stamp;
    this.save();
  }

  // The edits come back from the tab's storage, so the browser need not ask before it leaves.
  reload() {
    if (this.#isKept) this.#savedEdits = this.#edits;
    location.reload();
  }

  abandon() {
    this.#savedEdits = this.#edits;
    sessionStorage.removeItem(this.#key);
    return this.#sending;
  }

  get #controls() {
    return [...this.#form.elements].filter(({ name }) => name && name !== "csrfmiddlewaretoken");
  }

  #edited() {
    this.#edits += 1;
    this.#saveIn(PAUSE_MS);
    this.#keep();
  }

  #saveIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delay);
  }

  #keep() {
    try {
      sessionStorage.setItem(this.#key, JSON.stringify([...new FormData(this.#form)]));
      this.#isKept = true;
    } catch {
      this.#isKept = false;
      sessionStorage.removeItem(this.#key); // It is full, and an older copy must not be taken for the latest.
    }
  }

  #restore() {
    const kept = JSON.parse(sessionStorage.getItem(this.#key));
    if (!kept) return;
    for (const control of this.#controls) {
      const values = kept.filter(([name]) => name === control.name).map(([, value]) => value);
      if (control.type === "checkbox") control.checked = values.includes(control.value);
      else if (values.length) setValue(control, values[0]);
    }
    this.#edited();
  }

  async #send() {
    const edits = this.#edits;
    try {
      const post = () => fetch(this.#form.action, { method: "POST", body: new FormData(this.#form) });
      let response = await post();
      if (response.status === 403 && (await renewToken())) response = await post();
      if (response.status >= 500) throw new Error(response.statusText);
      const shutOut = { refusal: response.redirected ? SIGNED_OUT : BARRED, signIn: true };
      const answer = response.headers.get("Content-Type") === "application/json" ? await response.json() : shutOut;
      this.#report(answer);
      if (answer.refusal) return;
      this.#form.elements.stamp.value = answer.stamp;
      this.#savedEdits = Math.max(this.#savedEdits, edits);
      if (this.saved) sessionStorage.removeItem(this.#key);
      else this.#keep();
      this.#form.dispatchEvent(new CustomEvent("draft:saved", { detail: answer }));
    } catch {
      this.#report({ refusal: OFFLINE });
      this.#saveIn(RETRY_MS);
    }
  }
}
