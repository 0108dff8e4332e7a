// A stack's page. Selecting and folding change the query string, and the server draws the result.

import "./camera.js";
import "./console-log.js";
import "./filters.js";
import "./tree.js";
import { currentQuery, visit } from "./live.js";

const ACTIONS = "[data-node], [data-open], [data-fold], [data-value]";
const FILTERS = ["q", "status", "type", "failures"];
const stage = document.getElementById("stage");
const camera = () => stage.querySelector("pan-zoom");

// The box that was last opened or folded, until the page has been drawn again.
let toggled = null;

function select(query, link, needs) {
  for (const name of ["node", "needs", "file", "line", "value", "causes", "reveal"]) query.delete(name);
  if (link) query.set("node", link);
  if (needs) query.set("needs", needs);
  if (needs) query.delete("tab");
  return query;
}

function setOpen(query, id, open) {
  for (const other of query.getAll("open")) {
    if (other === id || other.startsWith(`${id}-rest`)) query.delete("open", other);
  }
  query.delete("fold", id);
  query.append(open ? "open" : "fold", id);
  return query;
}

function linkOf(box) {
  const face = box.querySelector(":scope > [data-node], :scope > .row a.entry");
  return face?.dataset.node ?? new URLSearchParams(face?.search).get("node");
}

function act(element) {
  const { node, needs, open, fold, value } = element.dataset;
  const query = currentQuery();
  if (node) return visit(select(query, node, needs));
  if (value) return visit(`${select(query, null)}&${new URLSearchParams({ value })}`);
  // The selection is always shown, so it moves to a box that folds over it.
  const box = element.closest("[data-address]");
  if (fold && box.querySelector(".selected")) select(query, linkOf(box));
  toggled = open ?? fold;
  visit(setOpen(query, toggled, Boolean(open)), { replace: true });
}

function deselect() {
  if (["node", "value"].some((name) => currentQuery().has(name))) visit(select(currentQuery(), null));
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
    deselect();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.target.matches("input, select")) {
    deselect();
  } else if (["Enter", " "].includes(event.key) && event.target.matches(`.graph :is(${ACTIONS})`)) {
    event.preventDefault();
    act(event.target);
  }
});

// When the layout changes, what the reader last touched stays where it is on the screen.
let putBack = null;

document.addEventListener("live:updating", () => {
  const anchor = toggled ?? (camera()?.moved && stage.querySelector(".graph .selected")?.dataset.key);
  putBack = anchor ? camera()?.hold(anchor) : null;
  toggled = null;
});

// Each thing is brought into view once, when it first appears. After that the reader decides.
const shown = {};

function once(purpose, key, show) {
  if (shown[purpose] !== key) show();
  shown[purpose] = key;
}

function settle() {
  const query = currentQuery();
  putBack?.();
  camera()?.refresh();
  once("filters", FILTERS.map((name) => query.get(name)).join("\n"), () => camera()?.reset());
  const selected = stage.querySelector(".graph .selected");
  once("graph", selected && query.get("node"), () => selected && camera().show(selected));
  const row = stage.querySelector(".tree .selected > .row") ?? stage.querySelector(".tree:not(.timeline) .style-cause > .row");
  once("tree", row?.parentNode.dataset.key, () => row?.scrollIntoView({ block: "nearest" }));
  const line = document.querySelector(".panel .body > .excerpt .marked");
  once("source", line, () => line?.scrollIntoView({ block: "center" }));
  const printed = stage.querySelector(".terminal .marked");
  once("output", printed, () => printed?.scrollIntoView({ block: "center" }));
}

// On a phone the page scrolls as a whole, so what a link has changed may lie above the screen.
function bringBack() {
  const query = currentQuery();
  const panel = document.getElementById("panel");
  const reach = (part) => part.getBoundingClientRect().top < 0 && part.scrollIntoView();
  once("panel", ["node", "tab", "file", "value"].map((name) => query.get(name)).join("\n"), () => reach(panel));
  once("stage", query.get("view"), () => reach(stage));
}

document.addEventListener("live:updated", settle);
document.addEventListener("live:updated", bringBack);
bringBack();
settle();
