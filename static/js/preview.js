// The preview of a draft. A node that is chosen in the graph is found in the list.

import { foldable } from "./forecast.js";
import { fetchPage, latest, take } from "./fragments.js";

if (document.getElementById("forecast")) {
  const redraw = latest(async () => {
    const page = await fetchPage(`${location.pathname}?${choices}`);
    if (page?.getElementById("forecast")) take(page, "forecast");
  });
  const choices = foldable((address) => {
    for (const row of document.querySelectorAll(".plan [data-change]")) {
      const chosen = row.classList.toggle("chosen", choices.has("node") && row.dataset.change === address);
      if (chosen) row.parentElement.scrollTop = row.offsetTop;
    }
    redraw();
  });
}
