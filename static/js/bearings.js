// Tells the reader of a <pan-zoom> where they are: box titles stay in view, and a map shows the whole.

const SVG = "http://www.w3.org/2000/svg";
const MAP = { width: 150, height: 110 };
const TITLE_HEIGHT = 26;
const GAP = 4;
// A box's own title lies within this much of its corner, and can be read from this scale up.
const TITLE_INSET = 8;
const READABLE = 0.6;

function drawn(tag, attributes) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export class Bearings {
  #camera;
  #titles;
  #map;
  #inView = drawn("rect", { class: "in-view" });
  #size = { width: 0, height: 0 };
  #boxes = [];

  // `centre` moves the view to a point of the drawing.
  constructor(camera, centre, signal) {
    this.#camera = camera;
    this.#titles = camera.querySelector(".box-titles");
    this.#map = camera.querySelector(".overview-map");
    const steer = (event) => {
      if (event.buttons !== 1) return;
      if (event.type === "pointerdown") this.#map.setPointerCapture(event.pointerId);
      if (!this.#map.hasPointerCapture(event.pointerId)) return;
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.#map.firstChild.getScreenCTM().inverse());
      centre(point.x, point.y);
    };
    for (const name of ["pointerdown", "pointermove"]) this.#map.addEventListener(name, steer, { signal });
  }

  // Reads the drawing, which is done only when that has changed.
  survey() {
    const graph = this.#camera.querySelector(".canvas svg");
    const { width, height } = (this.#size = graph.viewBox.baseVal);
    const scale = Math.min(MAP.width / width, MAP.height / height, this.#camera.clientWidth / 4 / width);
    const picture = drawn("svg", { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale });
    this.#boxes = [];
    for (const shape of graph.querySelectorAll(".face > .shape")) {
      const group = shape.parentNode.parentNode;
      const [frame, corner] = [shape.getBBox(), shape.getCTM() ?? new DOMMatrix()];
      const place = { x: corner.e + frame.x, y: corner.f + frame.y, width: frame.width, height: frame.height };
      const style = [...group.classList].find((name) => name.startsWith("style-")) ?? "";
      const isBox = group.matches(".cluster");
      picture.append(drawn("rect", { ...place, rx: 8, class: `${style} ${isBox ? "is-box" : ""}` }));
      if (isBox) this.#boxes.push({ ...place, style, face: shape.parentNode });
    }
    picture.append(this.#inView);
    this.#map.replaceChildren(picture);
    this.#titles.replaceChildren();
  }

  follow(x, y, scale) {
    const { clientWidth: width, clientHeight: height } = this.#camera;
    const view = { x: -x / scale, y: -y / scale, width: width / scale, height: height / scale };
    for (const [name, value] of Object.entries(view)) this.#inView.setAttribute(name, value);
    const isWhole = x >= 0 && y >= 0 && x + this.#size.width * scale <= width && y + this.#size.height * scale <= height;
    this.#map.hidden = isWhole;
    const taken = [];
    for (const box of this.#boxes) {
      const [left, top] = [x + box.x * scale, y + box.y * scale];
      const [right, bottom] = [left + box.width * scale, top + box.height * scale];
      const isHidden = Math.min(left, top) < -TITLE_INSET * scale || taken.some((other) => covers(other, left, top));
      const spot = { left: Math.max(left, 0) + GAP, top: Math.max(top, 0) + GAP };
      const hasRoom = right > 3 * TITLE_HEIGHT && bottom > 2 * TITLE_HEIGHT && left < width && top < height;
      if (isHidden && hasRoom && scale >= READABLE) taken.push(this.#pin(box, spot, taken, width));
      else box.title?.remove();
    }
  }

  // The titles of boxes in boxes follow each other, the outermost first, like a path.
  #pin(box, { left, top }, taken, width) {
    box.title ??= titleOf(box);
    if (!box.title.isConnected) this.#titles.append(box.title);
    box.titleWidth ||= box.title.offsetWidth;
    const start = left;
    for (const other of taken) {
      if (!covers(other, left, top, box.titleWidth)) continue;
      [left, top] = other.right + GAP + box.titleWidth < width ? [other.right + GAP, other.top] : [start, other.top + TITLE_HEIGHT + GAP];
    }
    box.title.style.translate = `${left}px ${top}px`;
    return { left, top, right: left + box.titleWidth };
  }
}

const covers = (title, left, top, width = 3 * TITLE_HEIGHT) =>
  Math.abs(title.top - top) < TITLE_HEIGHT - GAP && left < title.right && title.left < left + width;

function titleOf({ face, style }) {
  const title = document.createElement("div");
  const sign = drawn("svg", { viewBox: "0 0 16 16" });
  sign.append(...[...face.querySelectorAll(".sign")].map((path) => path.cloneNode()));
  title.className = style;
  title.append(sign, face.querySelector(".name").firstChild.textContent);
  title.addEventListener("click", () => face.dispatchEvent(new MouseEvent("click", { bubbles: true })));
  return title;
}
