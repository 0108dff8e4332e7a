// The preview of a draft. A node that is chosen in the graph is found in the list.

import { choices, makeFoldable } from "./planned-graph.js";
import { fetchPage, take } from "./fragments.js";

async function validateAgain() {
  const page = await fetchPage(`${location.pathname}${location.search || "?"}&${choices}`);
  if (page?.getElementById("planned-graph")) take(page, "planned-graph");
}

function find(address) {
  for (const row of document.querySelectorAll(".plan [data-change]")) {
    const isChosen = row.dataset.change === address || row.dataset.others.includes(`/${address}/`);
    if (row.classList.toggle("chosen", isChosen)) row.parentElement.scrollTop = row.offsetTop;
  }
}

if (document.getElementById("apply")) makeFoldable(validateAgain, find);
