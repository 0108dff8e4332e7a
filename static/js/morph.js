// Makes one element like another in place, so that scrolling, focus and selected text survive.
// Elements with different `data-key`s are never taken for each other.
// One that is `data-filled-by-script` is left alone for as long as its key stays.

// These belong to the reader and to the camera, not to the server.
const LOCAL = new Set(["open", "style"]);

const keyOf = (node) => node.dataset?.key;
const alike = (a, b) => a.nodeName === b.nodeName && keyOf(a) === keyOf(b);

export function morph(current, wanted) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== wanted.nodeValue) current.nodeValue = wanted.nodeValue;
    return;
  }
  if (current.hasAttribute("data-filled-by-script")) return;
  for (const name of current.getAttributeNames()) {
    if (!LOCAL.has(name) && !wanted.hasAttribute(name)) current.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  morphChildren(current, [...wanted.childNodes]);
}

// What stays is never moved, since moving an element loses its focus.
function morphChildren(parent, children) {
  const keyed = new Map([...parent.children].filter(keyOf).map((child) => [keyOf(child), child]));
  const staying = new Set(children.map(keyOf).filter(Boolean));
  let here = parent.firstChild;
  const dropUntil = (end) => {
    while (here && here !== end) {
      const next = here.nextSibling;
      keyed.delete(keyOf(here));
      here.remove();
      here = next;
    }
  };
  for (const child of children) {
    const twin = keyed.get(keyOf(child));
    if (twin) dropUntil(twin);
    keyed.delete(keyOf(child));
    if (here && alike(here, child)) {
      morph(here, child);
      here = here.nextSibling;
    } else {
      parent.insertBefore(child, here);
      if (here && !staying.has(keyOf(here))) dropUntil(here.nextSibling);
    }
  }
  dropUntil(null);
}
