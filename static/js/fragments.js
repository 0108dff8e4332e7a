// Asking the server for parts of a page.

import { morph } from "./morph.js";
import { localiseTimes } from "./times.js";

// Resolves to null if the server does not answer, or refuses.
export async function fetchPage(url, body) {
  try {
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers: { "X-Live": "1" } });
    if (!response.ok || response.redirected) return null;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    localiseTimes(page);
    return page;
  } catch {
    return null;
  }
}

export function take(page, ...ids) {
  for (const id of ids) morph(document.getElementById(id), page.getElementById(id));
}

// A large stack takes seconds to check, so calls never overlap: those that come meanwhile make one more.
// `work` is given a function that says whether none has come.
export function latest(work) {
  let [asked, running] = [0, false];
  return async () => {
    asked += 1;
    if (running) return;
    running = true;
    try {
      for (let served = 0; served < asked; ) {
        served = asked;
        await work(() => served === asked);
      }
    } finally {
      running = false;
    }
  };
}
