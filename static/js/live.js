// Keeps a page current. It asks for its own URL, and takes each `data-region` from the answer.
// The document gets a `live:updating` event before every change, and `live:updated` after it.

import { morph } from "./morph.js";
import { localiseTimes } from "./times.js";

const BUSY_MS = 500;
const IDLE_MS = 2500;
const LONGEST_MS = 10_000;
const PATIENCE_MS = 60_000;

let url = new URL(location.href);
let etag = document.body.dataset.live;
let timer = null;
let request = null;

export const currentQuery = () => new URLSearchParams(url.search);

export function start() {
  addEventListener("popstate", () => location.search === url.search || load(new URL(location.href)));
  addEventListener("online", poll);
  document.addEventListener("visibilitychange", () => document.hidden || poll());
  schedule();
}

export function visit(query, { replace = false } = {}) {
  const target = new URL(location.pathname, location.href);
  target.search = query;
  showAddress(target, replace);
  load(target);
}

// A reveal is kept out of the address, so that no reload or shared link repeats it.
export function showAddress(target, replace) {
  const address = new URL(target);
  if (address.searchParams.has("reveal")) address.searchParams.delete("reveal");
  if (address.href !== location.href) history[replace ? "replaceState" : "pushState"](null, "", address);
}

function load(target) {
  url = target;
  etag = null;
  showState("loading");
  poll();
}

function showState(state) {
  for (const id of ["loading", "offline", "faulty"]) document.getElementById(id).hidden = id !== state;
  document.querySelector("main").ariaBusy = state === "loading";
}

// A page that is slow to make is asked for less often, which leaves the server to build the stack.
function schedule(took = 0) {
  const usual = document.querySelector(".status .style-running") ? BUSY_MS : IDLE_MS;
  timer = setTimeout(() => document.hidden || poll(), Math.min(Math.max(usual, 2 * took), LONGEST_MS));
}

async function poll() {
  clearTimeout(timer);
  request?.abort();
  const mine = (request = new AbortController());
  const began = performance.now();
  let response, text;
  try {
    response = await fetch(url, {
      headers: { Accept: "text/html", "X-Live": "1", ...(etag && { "If-None-Match": etag }) },
      signal: AbortSignal.any([mine.signal, AbortSignal.timeout(PATIENCE_MS)]),
    });
    text = await response.text();
  } catch {
    response = null;
  }
  if (mine.signal.aborted) return;
  // Signed out, or no longer in the project: the server's own page says so best.
  if (response?.redirected || [403, 404].includes(response?.status)) return location.reload();
  showState(response?.ok || response?.status === 304 ? null : response?.status === 500 ? "faulty" : "offline");
  schedule(performance.now() - began);
  if (response?.ok) {
    etag = response.headers.get("ETag");
    apply(new DOMParser().parseFromString(text, "text/html"));
  }
}

function apply(page) {
  localiseTimes(page);
  document.dispatchEvent(new Event("live:updating"));
  document.title = page.title;
  for (const region of document.querySelectorAll("[data-region]")) morph(region, page.getElementById(region.id));
  document.dispatchEvent(new Event("live:updated"));
}
