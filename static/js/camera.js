// <pan-zoom> moves the graph inside it. Until the reader moves it, it keeps what matters in view by itself.

import { Bearings } from "./bearings.js";

const MARGIN = 10;
const TOOLS = 36;
const SMALLEST = 0.05;
// At this scale a name is just over 12 pixels high. With nothing to point at, a smaller whole is better than a part.
const LEGIBLE = 0.925;
const DISCERNIBLE = 0.6;
const NATURAL = 1.15;
const LARGEST = 3;
const DRAG_THRESHOLD = 4;
const STEP = 1.25;
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
const ZOOM_KEYS = { "+": "in", "=": "in", "-": "out", 0: "fit" };
const MOST_URGENT_FIRST = [".selected", ".match", ".foremost.style-cause", ".style-cause", ".style-broken", ".style-failed", ".node.on-path"];

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

class PanZoom extends HTMLElement {
  #x = 0;
  #y = 0;
  #scale = 1;
  #moved = false;
  #pointers = new Map();
  #dragged = false;
  #attached;
  #bearings;

  connectedCallback() {
    const { signal } = (this.#attached = new AbortController());
    this.#bearings = new Bearings(this, (x, y) => this.#centre(x, y), signal);
    const onGraph = (name, handle, options) => this.#viewport.addEventListener(name, handle, { signal, ...options });
    onGraph("wheel", (event) => this.#wheel(event), { passive: false });
    onGraph("keydown", (event) => this.#key(event));
    onGraph("pointerdown", (event) => this.#press(event));
    onGraph("focusin", ({ target }) => target.matches(".graph :focus-visible") && this.show(target));
    // The click that ends a drag selects nothing.
    onGraph("click", (event) => this.#dragged && event.stopPropagation(), { capture: true });
    this.addEventListener("click", (event) => this.#command(event.target.closest("[data-zoom]")?.dataset.zoom), { signal });
    addEventListener("pointermove", (event) => this.#drag(event), { signal });
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, (event) => this.#release(event), { signal });
    const sizes = new ResizeObserver(() => this.refresh());
    for (const element of [this, this.#viewport.firstElementChild]) sizes.observe(element);
    const changes = new MutationObserver(() => {
      this.#bearings.survey();
      this.#apply();
    });
    changes.observe(this.#viewport, { subtree: true, childList: true, attributeFilter: ["class", "transform"] });
    signal.onabort = () => [sizes, changes].forEach((observer) => observer.disconnect());
  }

  disconnectedCallback() {
    this.#attached.abort();
  }

  get #viewport() {
    return this.querySelector(".viewport");
  }

  // Returns a function that puts a node back where it is on the screen now, once the layout has changed.
  hold(key) {
    const corner = () => this.querySelector(`[data-key="${CSS.escape(key)}"] > .face`)?.getBoundingClientRect();
    const before = corner();
    return () => {
      const after = corner();
      if (before && after) this.#pan(before.left - after.left, before.top - after.top);
    };
  }

  get moved() {
    return this.#moved;
  }

  reset() {
    this.#moved = false;
    this.refresh();
  }

  refresh() {
    this.#bearings.survey();
    if (this.#moved) return this.#apply();
    const urgent = MOST_URGENT_FIRST.map((selector) => this.#viewport.querySelector(selector)).find(Boolean);
    const isFailure = this.#viewport.querySelector(".style-cause, .style-failed");
    if ((!isFailure && this.#fit(DISCERNIBLE)) || this.#fit(isFailure ? LEGIBLE : this.#leastScale) || !urgent) return;
    // From the outside in, so that as many of its parents' names show as can.
    for (const box of this.#viewport.querySelectorAll(".cluster")) {
      if (box.contains(urgent)) this.#bringIntoView(box);
    }
    this.#bringIntoView(urgent);
    this.#fillWidth();
  }

  // What is wider than the view leaves no blank beside it.
  #fillWidth() {
    const spare = this.#viewport.clientWidth - this.#viewport.querySelector("svg").viewBox.baseVal.width * this.#scale;
    if (spare >= 2 * MARGIN) return;
    this.#x = clamp(this.#x, spare - MARGIN, MARGIN);
    this.#apply();
  }

  // A healthy topology is read across, and so gives up a little size to show its whole width.
  get #leastScale() {
    const width = this.#viewport.querySelector("svg.topology")?.viewBox.baseVal.width;
    return width ? clamp((this.#viewport.clientWidth - 2 * MARGIN) / width, DISCERNIBLE, LEGIBLE) : LEGIBLE;
  }

  show(element) {
    this.#moved = this.#bringIntoView(element) || this.#moved;
  }

  // Returns whether all of the graph is in view.
  #fit(smallest) {
    const { width, height } = this.#viewport.querySelector("svg").viewBox.baseVal;
    const across = this.#viewport.clientWidth - 2 * MARGIN;
    const down = this.#viewport.clientHeight - MARGIN - TOOLS;
    const fitting = Math.min(across / width, down / height);
    this.#scale = clamp(fitting, smallest, NATURAL);
    this.#x = MARGIN + (across - width * this.#scale) / 2;
    this.#y = MARGIN + Math.max(0, down - height * this.#scale) / 2;
    this.#apply();
    return fitting >= smallest;
  }

  // Returns whether it had to move. Of a box that is too large, it shows the corner with the name.
  #bringIntoView(element) {
    const frame = this.#viewport.getBoundingClientRect();
    const box = element.getBoundingClientRect();
    const shift = (start, size, from, room) => {
      const visible = start >= from && start + (size > room ? room / 2 : size) <= from + room;
      return visible ? 0 : from + Math.max(MARGIN, (room - size) / 2) - start;
    };
    const dx = shift(box.left, box.width, frame.left, frame.width);
    const map = this.querySelector(".overview-map").getBoundingClientRect();
    const covered = box.left + dx < map.right && element.matches(".node") ? map.height + MARGIN : 0;
    const dy = shift(box.top, box.height, frame.top, frame.height - Math.max(TOOLS, covered));
    this.#x += dx;
    this.#y += dy;
    this.#apply();
    return Boolean(dx || dy);
  }

  #apply() {
    this.#viewport.firstElementChild.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
    this.#bearings.follow(this.#x, this.#y, this.#scale);
  }

  // Puts a point of the drawing in the middle of the view.
  #centre(x, y) {
    const { clientWidth, clientHeight } = this.#viewport;
    this.#pan(clientWidth / 2 - x * this.#scale - this.#x, clientHeight / 2 - y * this.#scale - this.#y);
  }

  #pan(dx, dy) {
    this.#x += dx;
    this.#y += dy;
    this.#moved = true;
    this.#apply();
  }

  #zoom(factor, about) {
    const frame = this.#viewport.getBoundingClientRect();
    const x = about ? about.clientX - frame.left : frame.width / 2;
    const y = about ? about.clientY - frame.top : frame.height / 2;
    const change = clamp(this.#scale * factor, SMALLEST, LARGEST) / this.#scale;
    this.#scale *= change;
    this.#pan((this.#x - x) * (change - 1), (this.#y - y) * (change - 1));
  }

  #command(name) {
    if (name === "fit") {
      this.#fit(SMALLEST);
      this.#moved = this.#scale < LEGIBLE;
    } else if (name) {
      this.#zoom(name === "in" ? STEP : 1 / STEP);
    }
  }

  #wheel(event) {
    event.preventDefault();
    // A pinch on a trackpad comes as small steps, with the control key.
    const pixels = event.deltaY * (event.deltaMode ? 16 : 1) * (event.ctrlKey ? 5 : 1);
    this.#zoom(Math.exp(-clamp(pixels, -120, 120) / 600), event);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) this.#pan(...ARROWS[event.key]);
    else if (event.key in ZOOM_KEYS) this.#command(ZOOM_KEYS[event.key]);
    else return;
    event.preventDefault();
  }

  #press(event) {
    if (event.button) return;
    if (!this.#pointers.size) this.#dragged = false;
    this.#pointers.set(event.pointerId, event);
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if (!this.#dragged && distance(last, event) < DRAG_THRESHOLD) return;
    this.#dragged = true;
    const other = [...this.#pointers.values()].find((pointer) => pointer !== last);
    if (other) this.#zoom(distance(event, other) / (distance(last, other) || 1), other);
    else this.#pan(event.clientX - last.clientX, event.clientY - last.clientY);
    this.#pointers.set(event.pointerId, event);
  }

  #release(event) {
    this.#pointers.delete(event.pointerId);
  }
}

customElements.define("pan-zoom", PanZoom);
