// A text area that feels like an editor. The browser does the editing, undo and accessibility, in
// transparent text. The lines in view are painted behind it, with their numbers, colours and marks.

import { languages, pieces } from "./highlight.js";
import { bindKeys } from "./code-keys.js";

const RULER = document.createElement("canvas").getContext("2d");

export function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children);
  return made;
}

export class Editor {
  #frame;
  #area;
  #lines = [];
  #languages = [];
  #marks = [];

  constructor(frame, caret) {
    this.#frame = frame;
    this.#area = frame.querySelector("textarea");
    this.caret = caret;
    bindKeys(this.#area, frame.dataset.language);
    this.#area.addEventListener("input", () => this.read());
    this.#area.addEventListener("scroll", () => this.#paint());
    this.#area.addEventListener("keydown", (event) => {
      if (event.key !== "F8") return;
      event.preventDefault();
      this.#visitMark(event.shiftKey);
    });
    document.addEventListener("selectionchange", () => this.#paint());
    new ResizeObserver(() => this.#paint()).observe(frame);
    this.read();
  }

  // Marks stay with their lines until the next check moves them.
  read() {
    const [old, lines] = [this.#lines, this.#area.value.split("\n")];
    const untouched = lines.findIndex((line, index) => line !== old[index]);
    for (const mark of this.#marks) if (untouched >= 0 && mark.line > untouched + 1) mark.line += lines.length - old.length;
    this.#lines = lines;
    this.#languages = languages(lines, this.#frame.dataset.language);
    this.#frame.style.setProperty("--digits", Math.max(3, String(lines.length).length));
    this.#paint();
  }

  // Each has a line, a column (or 0), a width, a severity and a message. The first on a line is shown.
  mark(marks) {
    this.#marks = marks;
    this.#paint();
  }

  goTo(line, column = 0) {
    const above = this.#lines.slice(0, Math.max(0, Math.min(line, this.#lines.length) - 1));
    const text = this.#lines[above.length];
    const at = above.reduce((sum, { length }) => sum + length + 1, 0) + Math.min(column ? column - 1 : text.search(/\S|$/), text.length);
    this.#area.setSelectionRange(at, at);
    this.#area.focus();
    this.#area.scrollTop = above.length * this.#lineHeight - this.#area.clientHeight / 3;
    this.#paint();
  }

  // The box of a place in the text, in the window.
  boxAt(offset) {
    const above = this.#area.value.slice(0, offset).split("\n");
    const { left, top } = this.#origin;
    return new DOMRect(left + this.#widthOf(above.at(-1)), top + (above.length - 1) * this.#lineHeight, 0, this.#lineHeight);
  }

  // The character at a point of the window, or -1.
  offsetAt(x, y) {
    const { left, top } = this.#origin;
    const index = Math.floor((y - top) / this.#lineHeight);
    const text = this.#lines[index] ?? "";
    if (x - left >= this.#widthOf(text)) return -1;
    let [low, high] = [0, text.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      [low, high] = this.#widthOf(text.slice(0, middle)) > x - left ? [low, middle] : [middle, high];
    }
    return this.#lines.slice(0, index).reduce((sum, { length }) => sum + length + 1, low);
  }

  get #origin() {
    const [{ left, top }, style] = [this.#area.getBoundingClientRect(), getComputedStyle(this.#area)];
    return { left: left + parseFloat(style.paddingLeft) - this.#area.scrollLeft, top: top + parseFloat(style.paddingTop) - this.#area.scrollTop };
  }

  #widthOf(text) {
    const { fontSize, fontFamily } = getComputedStyle(this.#area);
    RULER.font = `${fontSize} ${fontFamily}`;
    return RULER.measureText(text).width;
  }

  get #lineHeight() {
    return parseFloat(getComputedStyle(this.#area).lineHeight);
  }

  get #position() {
    const { value, selectionStart, selectionEnd, selectionDirection } = this.#area;
    const before = value.slice(0, selectionDirection === "backward" ? selectionStart : selectionEnd).split("\n");
    return { line: before.length, column: before.at(-1).length + 1 };
  }

  #visitMark(backwards) {
    const sign = backwards ? -1 : 1;
    const { line } = this.#position;
    const order = this.#marks.toSorted((a, b) => sign * (a.line - b.line));
    const next = order.find((mark) => sign * (mark.line - line) > 0) ?? order[0];
    if (next) this.goTo(next.line, next.column);
  }

  #paint() {
    const { scrollTop, scrollLeft, offsetHeight } = this.#area;
    const [height, { line, column }] = [this.#lineHeight, this.#position];
    const first = Math.max(0, Math.floor(scrollTop / height) - 1);
    const shown = this.#lines.slice(first, first + offsetHeight / height + 3);
    const sheet = this.#frame.querySelector(".paint > div");
    sheet.replaceChildren(...shown.map((text, index) => this.#row(text, first + index + 1, line)));
    sheet.style.translate = `0 ${first * height - scrollTop}px`;
    sheet.style.setProperty("--scrolled", `${-scrollLeft}px`);
    this.caret.textContent = `Line ${line}, column ${column}`;
  }

  #row(text, number, current) {
    const coloured = [...pieces(text, this.#languages[number - 1])];
    const code = element("span", "code", ...coloured.map(([name, piece]) => (name ? element("span", name, piece) : piece)));
    const row = element("div", number === current ? "row current" : "row", code, element("span", "number", number));
    const mark = this.#marks.find(({ line }) => line === number);
    if (mark) {
      const start = mark.column ? mark.column - 1 : text.search(/\S|$/);
      const squiggle = element("span", "squiggle", "\xa0".repeat(Math.max(1, mark.column ? mark.width : text.length - start)));
      squiggle.style.left = `${start}ch`;
      row.classList.add(mark.severity);
      code.append(squiggle, element("span", "remark", mark.message));
    }
    return row;
  }
}
