// What every page does.

import { showAddress, start } from "./live.js";
import { localiseTimes } from "./times.js";

localiseTimes(document);
showAddress(location.href, true);
if ("live" in document.body.dataset) start();

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
});
