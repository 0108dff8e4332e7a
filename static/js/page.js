// What every page does.

import { markBusy } from "./busy.js";
import { showAddress, start } from "./live.js";
import { localiseTimes } from "./times.js";

localiseTimes(document);
showAddress(location.href, true);
if ("live" in document.body.dataset) start();

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
});

// A second click would drop the answer to the first, which may be a secret that is shown only once.
const SENDING_MS = 10_000;
let sent = {};
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  sent.rest?.();
  sent = {};
});
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  const button = event.submitter ?? event.target;
  if (button === sent.button && event.timeStamp - sent.at < SENDING_MS) return event.preventDefault();
  sent.rest?.();
  sent = { button, at: event.timeStamp, rest: markBusy(event.target) };
});
