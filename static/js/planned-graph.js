// The graph of what is not built yet. The server folds it, so each choice asks for it again.

import "./camera.js";
import { fetchPage, latest, take } from "./fragments.js";

export const choices = new URLSearchParams();

// `validateAgain` draws it afresh, for when the server no longer has it.
export function makeFoldable(validateAgain, onSelect) {
  const frame = document.getElementById("planned-graph");
  let toggled;
  const redraw = latest(async () => {
    const page = await fetchPage(`${frame.dataset.again}&${choices}`);
    const camera = frame.querySelector("pan-zoom");
    // Once the reader has moved in on a box, it stays under their pointer. Until then the whole is fitted.
    const putBack = toggled && camera?.moved ? camera.hold(toggled) : null;
    if (page?.getElementById("planned-graph")) take(page, "planned-graph");
    else await validateAgain();
    putBack?.();
  });
  const choose = (event) => {
    const control = event.target.closest("[data-open], [data-fold], [data-node]");
    if (!control || (event.key && !["Enter", " "].includes(event.key))) return;
    event.preventDefault();
    const { open, fold, node } = control.dataset;
    const selects = node && node !== choices.get("node");
    choices.delete("node"); // A selection would hold its parents open.
    if (selects) choices.set("node", node);
    toggled = open ?? fold;
    for (const name of ["open", "fold"]) choices.delete(name, toggled ?? "");
    if (toggled) choices.append(open ? "open" : "fold", toggled);
    onSelect?.(selects && control.closest("[data-address]")?.dataset.address);
    redraw();
  };
  for (const name of ["click", "keydown"]) frame.addEventListener(name, choose);
}
