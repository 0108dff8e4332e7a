// Keeps a page current. It asks for its own URL, and takes each `data-region` from the answer.
// The document gets a `live:updated` event after every change.

import { morph } from "./morph.js";
import { localiseTimes } from "./times.js";

const BUSY_MS = 500;
const IDLE_MS = 2500;
const LONGEST_MS = 10_000;
const PATIENCE_MS = 60_000;

let url = new URL(location.href);
let etag = null;
let timer = null;
let request = null;

export const currentQuery = () => new URLSearchParams(url.search);

export function start() {
  addEventListener("popstate", () => load(new URL(location.href)));
  document.addEventListener("visibilitychange", () => document.hidden || poll());
  schedule();
}

export function visit(query, { replace = false } = {}) {
  const target = new URL(location.href);
  target.search = query;
  // A reveal is kept out of the address, so that no reload or shared link repeats it.
  const address = new URL(target);
  address.searchParams.delete("reveal");
  if (address.href !== location.href) history[replace ? "replaceState" : "pushState"](null, "", address);
  load(target);
}

function load(target) {
  url = target;
  etag = null;
  poll();
}

// A page that is slow to make is asked for less often, which leaves the server to build the stack.
function schedule(took = 0) {
  const usual = document.querySelector(".status .look-running") ? BUSY_MS : IDLE_MS;
  timer = setTimeout(() => document.hidden || poll(), Math.min(Math.max(usual, 2 * took), LONGEST_MS));
}

async function poll() {
  clearTimeout(timer);
  request?.abort();
  const mine = (request = new AbortController());
  const offline = document.getElementById("offline");
  const began = performance.now();
  try {
    const response = await fetch(url, {
      headers: { Accept: "text/html", "X-Live": "1", ...(etag && { "If-None-Match": etag }) },
      signal: AbortSignal.any([mine.signal, AbortSignal.timeout(PATIENCE_MS)]),
    });
    // Signed out, or no longer in the project: the server's own page says so best.
    if (response.redirected || [403, 404].includes(response.status)) return location.reload();
    if (response.ok) {
      apply(new DOMParser().parseFromString(await response.text(), "text/html"));
      etag = response.headers.get("ETag");
    }
    offline.hidden = response.ok || response.status === 304;
  } catch {
    if (mine.signal.aborted) return;
    offline.hidden = false;
  }
  schedule(performance.now() - began);
}

function apply(page) {
  localiseTimes(page);
  document.title = page.title;
  for (const region of document.querySelectorAll("[data-region]")) morph(region, page.getElementById(region.id));
  document.dispatchEvent(new Event("live:updated"));
}
