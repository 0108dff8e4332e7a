// A server's console log. It is read when its tab opens and when the reader asks, and never by a poll.

import { fetchPage } from "./fragments.js";

class ConsoleLog extends HTMLElement {
  #reading = false;

  connectedCallback() {
    this.addEventListener("click", (event) => event.target.closest("button") && this.#read());
    this.#read();
  }

  async #read() {
    if (this.#reading) return;
    this.ariaBusy = this.#reading = true;
    const page = await fetchPage(this.dataset.url);
    const hadFocus = this.contains(document.activeElement);
    this.replaceChildren(...(page ? page.body.childNodes : unanswered()));
    this.ariaBusy = this.#reading = false;
    if (hadFocus) this.querySelector("button").focus();
  }
}

function unanswered() {
  const make = (tag, fields) => Object.assign(document.createElement(tag), fields);
  return [
    make("p", { className: "note bad", role: "status", textContent: "orchweb did not answer." }),
    make("button", { className: "button", type: "button", textContent: "Read again" }),
  ];
}

customElements.define("console-log", ConsoleLog);
