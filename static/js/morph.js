// Makes one element like another in place, so that scrolling, focus and selected text survive.
// Elements with different `data-key`s are never taken for each other.

// These belong to the reader and to the camera, not to the server.
const LOCAL = new Set(["open", "style"]);

const alike = (a, b) => a.nodeName === b.nodeName && a.dataset?.key === b.dataset?.key;

export function morph(current, wanted) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== wanted.nodeValue) current.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of current.getAttributeNames()) {
    if (!LOCAL.has(name) && !wanted.hasAttribute(name)) current.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  let here = current.firstChild;
  for (const child of [...wanted.childNodes]) {
    if (here && alike(here, child)) {
      morph(here, child);
    } else if (here) {
      here.replaceWith(child);
      here = child;
    } else {
      current.append(child);
    }
    here = here?.nextSibling;
  }
  while (here) {
    const next = here.nextSibling;
    here.remove();
    here = next;
  }
}
