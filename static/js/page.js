// What every page does.

import { start } from "./live.js";
import { localiseTimes } from "./times.js";

localiseTimes(document);
if ("live" in document.body.dataset) start();

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
});
