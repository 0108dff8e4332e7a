// Saves a form to the draft on the server. What the server has not yet taken is kept in the tab's own
// storage, so that it outlasts a reload. The form gets a `draft:saved` event with the server's answer.

import { setValue } from "./fields.js";

const PAUSE_MS = 300;
const RETRY_MS = 2000;
const OFFLINE = "The server is not answering. Your edits are kept in this tab, and will be saved when it does.";
const SIGNED_OUT = "You are signed out, or may no longer edit this stack. Your edits are kept in this tab: reload it to go on.";

export class Draft {
  #form;
  #report;
  #key;
  #edits = 0;
  #savedEdits = 0;
  #timer;
  #sending = Promise.resolve();

  // `report` is told what stands in the way of saving, if anything does.
  constructor(form, report) {
    [this.#form, this.#report] = [form, report];
    this.#key = JSON.stringify(["draft", form.dataset.owner, form.action, form.elements.file?.value]);
    this.#restore();
    form.addEventListener("input", () => this.#edited());
    addEventListener("online", () => this.save());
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
    } catch {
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
      const response = await fetch(this.#form.action, { method: "POST", body: new FormData(this.#form) });
      if (response.status >= 500) throw new Error(response.statusText);
      const answer = response.headers.get("Content-Type") === "application/json" ? await response.json() : { refusal: SIGNED_OUT };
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
