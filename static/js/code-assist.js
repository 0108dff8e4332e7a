// Completion, hover and quick fixes in the editor. The server says what there is, as it does to other editors.

import { element } from "./code-editor.js";
import { type } from "./code-keys.js";

const TYPING_MS = 80;
const RESTING_MS = 450;
const MOST_SHOWN = 100;
const NAME = /^[\w:/%-]*$/;
const OPENS_A_NAME = /[ [.]$/;

// Those that start with what is typed, then those that hold it, then those that hold its letters in order.
function matching(items, typed) {
  const wanted = typed.toLowerCase();
  const inOrder = (name) => [...wanted].reduce((at, letter) => (at < 0 ? at : name.indexOf(letter, at) + 1 || -1), 0) >= 0;
  const rank = (name) => (name.startsWith(wanted) ? 0 : name.includes(wanted) ? 1 : inOrder(name) ? 2 : -1);
  const ranked = items.map((item) => [rank(item.name.toLowerCase()), item]).filter(([found]) => found >= 0);
  return ranked.sort(([a], [b]) => a - b).map(([, item]) => item);
}

// Under a place in the text, or above it if there is more room there.
function show(popup, box) {
  popup.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = popup;
  const isAbove = box.bottom + height > innerHeight && box.top > innerHeight - box.bottom;
  popup.style.left = `${Math.max(0, Math.min(box.left - 9, innerWidth - width))}px`;
  popup.style.top = `${isAbove ? Math.max(0, box.top - height) : box.bottom}px`;
}

export class Assistant {
  #editor;
  #url;
  #area;
  #popup;
  #card;
  #timer;
  #resting;
  #question = 0;
  #completions = null;
  #shown = [];
  #current = 0;
  #isWanted = false; // Until the list is asked for or moved in, Enter still starts a new line.
  #explained = null;

  constructor(frame, editor) {
    [this.#editor, this.#url, this.#area] = [editor, frame.dataset.assist, frame.querySelector("textarea")];
    [this.#popup, this.#card] = [frame.querySelector(".offers"), frame.querySelector(".explanation")];
    Object.assign(this.#area, { ariaAutoComplete: "list" }).setAttribute("aria-controls", "offers");
    frame.addEventListener("keydown", (event) => this.#pressed(event), { capture: true });
    frame.addEventListener("mouseleave", () => this.#rest(-1));
    this.#area.addEventListener("input", (event) => this.#typed(event));
    this.#area.addEventListener("mousemove", (event) => this.#rest(event.buttons ? -1 : editor.offsetAt(event.x, event.y)));
    for (const name of ["blur", "mousedown", "wheel"]) this.#area.addEventListener(name, () => this.#close(), { passive: true });
    this.#card.addEventListener("mouseenter", () => clearTimeout(this.#resting));
    this.#popup.addEventListener("mousedown", (event) => event.preventDefault());
  }

  // With a title, that fix is made. Otherwise those for the cursor's line are offered.
  async fix(title) {
    const answer = await this.#ask("fixes");
    if (!answer) return;
    const [items, chosen] = [answer.items ?? [], answer.items?.find(({ name }) => name === title)];
    if (chosen) this.#accept(chosen);
    else if (items.length) this.#offer(items, true, this.#area.selectionStart);
    else this.#say(this.#area.selectionStart, element("p", "", "There is no fix for this line."));
  }

  // Resolves to null if the answer is outdated, or there is none.
  async #ask(asked, offset = this.#area.selectionStart) {
    const [question, body] = [++this.#question, new FormData(this.#area.form)];
    body.append("asked", asked);
    body.append("offset", offset);
    try {
      const answer = await (await fetch(this.#url, { method: "POST", body, headers: { "X-Live": "1" } })).json();
      return question === this.#question ? answer : null;
    } catch {
      return null; // Saving the draft tells what is wrong with the connection.
    }
  }

  #close() {
    this.#question += 1;
    for (const timer of [this.#timer, this.#resting]) clearTimeout(timer);
    this.#completions = this.#explained = null;
    this.#popup.hidden = this.#card.hidden = true;
    this.#area.removeAttribute("aria-activedescendant");
  }

  #pressed(event) {
    const { key, shiftKey } = event;
    const [command, isOpen] = [event.ctrlKey || event.metaKey, !this.#popup.hidden];
    if (event.isComposing) return;
    if (command && key === " ") this.#complete(true);
    else if (command && key === ".") this.fix();
    else if (command && key === "i") this.#explain(this.#area.selectionStart);
    else if (isOpen && !shiftKey && ["ArrowDown", "ArrowUp"].includes(key)) this.#move(key === "ArrowUp" ? -1 : 1);
    else if (isOpen && !command && !shiftKey && (key === "Tab" || (key === "Enter" && this.#isWanted))) this.#accept(this.#shown[this.#current]);
    else {
      if (/^(Arrow|Page|Home|End|Escape|Enter|Tab|F8)/.test(key)) this.#close();
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  // Completion

  #typed({ inputType, data }) {
    const [found, { value, selectionStart: at }] = [this.#completions, this.#area];
    const isLetter = inputType === "insertText" && data?.length === 1;
    if (found && (isLetter || inputType === "deleteContentBackward") && at > found.start && NAME.test(value.slice(found.start, at))) {
      return this.#narrow();
    }
    this.#close();
    const line = value.slice(value.lastIndexOf("\n", at - 1) + 1, at);
    if (isLetter && /^\s*[^\s#]/.test(line) && (NAME.test(data) || OPENS_A_NAME.test(data))) this.#timer = setTimeout(() => this.#complete(false), TYPING_MS);
  }

  async #complete(isWanted) {
    this.#close();
    const answer = await this.#ask("completions");
    if (!answer?.items) return;
    this.#completions = { ...answer, tail: this.#area.value.length - answer.end };
    this.#isWanted = isWanted;
    this.#narrow();
  }

  #narrow() {
    const [{ start, tail, items }, { value, selectionStart: at }] = [this.#completions, this.#area];
    const typed = value.slice(start, at);
    const isOffered = (item) => this.#isWanted || (typed ? item.name.toLowerCase().includes(typed.toLowerCase()) : item.isName);
    const fitting = matching(items.filter(isOffered), typed).slice(0, MOST_SHOWN);
    const isDone = !this.#isWanted && fitting.some(({ text }) => text === typed);
    this.#offer(isDone ? [] : fitting.map((item) => ({ ...item, start, end: value.length - tail })), this.#isWanted, start);
  }

  #offer(items, isWanted, offset) {
    [this.#shown, this.#current, this.#card.hidden] = [items, 0, true];
    const options = items.map((item, index) => {
      const option = element("li", "", element("span", "name", item.name), element("span", "detail", item.detail ?? ""));
      return Object.assign(option, { id: `offer-${index}`, role: "option", onclick: () => this.#accept(item) });
    });
    this.#popup.firstElementChild.replaceChildren(...options);
    this.#popup.hidden = !items.length;
    this.#area.removeAttribute("aria-activedescendant");
    if (items.length) this.#move(0);
    if (items.length) show(this.#popup, this.#editor.boxAt(offset));
    this.#isWanted = isWanted;
  }

  #move(step) {
    const options = [...this.#popup.firstElementChild.children];
    [this.#current, this.#isWanted] = [(this.#current + step + options.length) % options.length, true];
    options.forEach((option, index) => (option.ariaSelected = String(index === this.#current)));
    options[this.#current].scrollIntoView({ block: "nearest" });
    this.#area.setAttribute("aria-activedescendant", options[this.#current].id);
    this.#popup.lastElementChild.textContent = this.#shown[this.#current].about?.join(" ") ?? "";
  }

  #accept({ start, end, text, closer = "" }) {
    this.#close();
    type(this.#area, start, end, text + closer);
    this.#area.setSelectionRange(start + text.length, start + text.length);
    if (OPENS_A_NAME.test(text)) this.#complete(false);
  }

  // Hover

  #rest(offset) {
    clearTimeout(this.#resting);
    if (!this.#popup.hidden || (this.#explained && this.#explained.start <= offset && offset < this.#explained.end)) return;
    this.#resting = setTimeout(() => {
      [this.#card.hidden, this.#explained] = [true, null];
      if (offset >= 0 && /\S/.test(this.#area.value[offset] ?? "")) this.#explain(offset);
    }, RESTING_MS);
  }

  async #explain(offset) {
    const hover = await this.#ask("hover", offset);
    if (!hover?.title) return;
    const values = hover.values.flatMap(({ caption, text }) => [element("p", "muted", caption), element("pre", "", text)]);
    this.#say(hover.start, element("code", "", hover.title), ...hover.about.map((text) => element("p", "", text)), ...values);
    this.#explained = hover;
  }

  #say(offset, ...parts) {
    this.#close();
    this.#card.replaceChildren(...parts);
    show(this.#card, this.#editor.boxAt(offset));
  }
}
