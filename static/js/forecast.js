// The graph of what is not built yet. The server folds it, so each choice asks for it again.

import "./camera.js";

// Returns the choices, as they are to be sent.
export function foldable(redraw) {
  const choices = new URLSearchParams();
  const choose = (event) => {
    const control = event.target.closest("[data-open], [data-fold], [data-node]");
    if (!control || (event.key && !["Enter", " "].includes(event.key))) return;
    event.preventDefault();
    const { open, fold, node } = control.dataset;
    const again = node === choices.get("node");
    choices.delete("node"); // A selection would hold its parents open.
    if (node && !again) choices.set("node", node);
    for (const name of ["open", "fold"]) choices.delete(name, open ?? fold ?? "");
    if (open ?? fold) choices.append(open ? "open" : "fold", open ?? fold);
    redraw(control.closest("[data-address]")?.dataset.address);
  };
  for (const name of ["click", "keydown"]) document.getElementById("forecast").addEventListener(name, choose);
  return choices;
}
