// A stack's page. Selecting and folding change the query string, and the server draws the result.

import "./camera.js";
import { currentQuery, visit } from "./live.js";

const ACTIONS = "[data-node], [data-open], [data-fold]";
const stage = document.getElementById("stage");

function select(query, id) {
  for (const name of ["node", "file", "line", "reveal"]) query.delete(name);
  if (id) query.set("node", id);
  return query;
}

function setOpen(query, id, open) {
  query.delete("open", id);
  query.delete("open", `${id}-rest`);
  query.delete("fold", id);
  query.append(open ? "open" : "fold", id);
  return query;
}

function act(element) {
  const { node, open, fold } = element.dataset;
  const query = currentQuery();
  if (node) return visit(select(query, node));
  // The selection is always shown, so it moves to a box that folds over it.
  if (fold && element.closest("[data-address]").querySelector(".selected")) select(query, fold);
  visit(setOpen(query, open ?? fold, Boolean(open)), { replace: true });
}

document.querySelector("main").addEventListener("click", (event) => {
  if (event.metaKey || event.ctrlKey || event.shiftKey) return;
  const link = event.target.closest("a[href^='?']");
  const action = event.target.closest(ACTIONS);
  if (link) {
    event.preventDefault();
    visit(link.search);
  } else if (action) {
    act(action);
  } else if (event.target.closest(".viewport")) {
    visit(select(currentQuery(), null));
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    visit(select(currentQuery(), null));
  } else if (["Enter", " "].includes(event.key) && event.target.matches(`.graph :is(${ACTIONS})`)) {
    event.preventDefault();
    act(event.target);
  }
});

// Each thing is brought into view once, when it first appears. After that the reader decides.
const shown = {};

function once(purpose, key, show) {
  if (shown[purpose] !== key) show();
  shown[purpose] = key;
}

function settle() {
  const camera = stage.querySelector("pan-zoom");
  camera?.refresh();
  const selected = stage.querySelector(".graph .selected");
  once("graph", selected && currentQuery().get("node"), () => selected && camera.show(selected));
  const row = stage.querySelector(".tree .selected > .row") ?? stage.querySelector(".tree .look-cause > .row");
  once("tree", row?.parentNode.dataset.key, () => row?.scrollIntoView({ block: "nearest" }));
  const line = document.querySelector(".panel .body > .excerpt .marked");
  once("source", line, () => line?.scrollIntoView({ block: "center" }));
}

document.addEventListener("live:updated", settle);
settle();
