// The keys of a tree. A tree is one stop for Tab, and the keys click its controls.

const ITEM = "[role=treeitem]";

const control = (item, selector) => item.firstElementChild.querySelector(selector);

function destination(item, key) {
  const items = [...item.closest("[role=tree]").querySelectorAll(ITEM)];
  const position = items.indexOf(item);
  switch (key) {
    case "ArrowDown": return items[position + 1] ?? item;
    case "ArrowUp": return items[position - 1] ?? item;
    case "Home": return items[0];
    case "End": return items.at(-1);
    case "ArrowRight": return control(item, "[data-open]") ?? item.querySelector(ITEM) ?? item;
    case "ArrowLeft": return control(item, "[data-fold]") ?? item.parentNode.closest(ITEM) ?? item;
    case "Enter":
    case " ": return control(item, ".entry");
  }
  if (!/^[\p{L}\p{N}_]$/u.test(key)) return null;
  const onward = [...items.slice(position + 1), ...items];
  return onward.find((other) => other.ariaLabel.toLowerCase().startsWith(key.toLowerCase())) ?? item;
}

function makeTheStop(item) {
  for (const other of document.querySelectorAll(`${ITEM}[tabindex="0"]`)) other.tabIndex = -1;
  item.tabIndex = 0;
}

document.addEventListener("keydown", (event) => {
  const item = event.target.closest(ITEM);
  const target = item && !(event.ctrlKey || event.metaKey || event.altKey) && destination(item, event.key);
  if (!target) return;
  event.preventDefault();
  if (!target.matches(ITEM)) return target.click();
  target.focus({ preventScroll: true });
  target.firstElementChild.scrollIntoView({ block: "nearest" });
});

let focused = null;

document.addEventListener("focusin", ({ target }) => {
  if (target.closest(ITEM)) makeTheStop(target.closest(ITEM));
});

// Opening "47 more" removes the item that has the focus. It passes to the one above.
document.addEventListener("live:updating", () => {
  const item = document.activeElement.closest(ITEM);
  focused = item && [item, item.previousElementSibling, item.parentNode.closest(ITEM)];
});

function settle() {
  const kept = focused?.find((item) => item?.isConnected);
  if (kept && !document.activeElement.closest(ITEM)) kept.focus({ preventScroll: true });
  const stop = kept ?? document.querySelector(`${ITEM}.selected`) ?? document.querySelector(ITEM);
  if (stop) makeTheStop(stop);
}

document.addEventListener("live:updated", settle);
settle();
