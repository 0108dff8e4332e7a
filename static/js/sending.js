// Sends a form without leaving the page, so that neither a refusal nor an ended sign-in loses what is in it.
//
// A form with `data-in-place` is sent like this by itself. The answer takes the place of the page's `main`,
// and the fields that the server never sends back (passwords, files and `data-write-only`) stay as they were.

import { markBusy } from "./busy.js";
import { localiseTimes } from "./times.js";

const TOKEN = "csrfmiddlewaretoken";
const WRITE_ONLY = "[type=password], [type=file], [data-write-only]";
const HEADERS = { "X-Live": "1" };
const WAIT_MS = 400;

const account = (page) => page.querySelector(".masthead .account")?.textContent;
const isSignIn = (response) => response.redirected && new URL(response.url).pathname.endsWith("/sign-in/");
const pageOf = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// Signing in again, in another tab, changes the token. What one user typed is never sent as another.
export async function renewToken() {
  const page = await pageOf(await fetch(location.href, { headers: HEADERS }));
  if (account(page) !== account(document)) return null;
  const token = page.querySelector(`[name=${TOKEN}]`).value;
  for (const input of document.getElementsByName(TOKEN)) input.value = token;
  return token;
}

// Resolves to the `page` that answered, the `address` that the answer led to, or else a `failure`.
export async function post(url, body, options = {}) {
  const send = () => fetch(url, { method: "POST", body, headers: HEADERS, ...options });
  try {
    let response = await send();
    if (response.status === 403) {
      const token = await renewToken();
      if (!token) return { failure: "signed-out" };
      body.set(TOKEN, token);
      response = await send();
    }
    // A worker is at it, and this address will have the answer, or else the same form when it is sent again.
    while (response.status === 202) {
      const seconds = response.headers.get("Retry-After");
      await new Promise((resolve) => setTimeout(resolve, seconds ? seconds * 1000 : WAIT_MS));
      response = seconds ? await send() : await fetch(response.url, { headers: HEADERS });
    }
    if (isSignIn(response)) return { failure: "signed-out" };
    if (response.redirected && response.status !== 400) return { address: response.url };
    const page = await pageOf(response);
    localiseTimes(page);
    if (response.ok || page.querySelector("main form")) return { page, status: response.status };
    return { failure: "refused", detail: page.querySelector("main p")?.textContent ?? `Its status was ${response.status}.` };
  } catch {
    return { failure: "unanswered" };
  }
}

// Shows why an answer is a failure, beside the form's button. Any other answer takes that note away.
export function report(form, { failure, detail }) {
  const old = form.querySelector("[data-failure]");
  if (old && old.dataset.failure === failure) return;
  old?.remove();
  if (!failure) return;
  const note = Object.assign(document.createElement("p"), { className: "note bad", role: "alert" });
  note.dataset.failure = failure;
  if (failure === "signed-out") {
    const link = Object.assign(document.createElement("a"), { href: "/sign-in/", target: "_blank" });
    link.textContent = "Sign in again in a new tab";
    note.append("Your session has ended. ", link, ", and then go on here.");
  } else {
    note.append(detail ? `The server refused this. ${detail}` : "The server did not answer. Try again.");
  }
  note.append(" What you entered is still here.");
  form.querySelector(".button.primary").before(note);
}

function replaceMain(form, page) {
  const twin = [...page.forms].find((other) => other.getAttribute("action") === form.getAttribute("action"));
  for (const control of form.querySelectorAll(WRITE_ONLY)) {
    const fresh = twin?.elements.namedItem(control.name);
    if (!fresh) continue;
    for (const name of ["aria-invalid", "aria-describedby"]) {
      if (fresh.hasAttribute(name)) control.setAttribute(name, fresh.getAttribute(name));
      else control.removeAttribute(name);
    }
    fresh.replaceWith(control);
  }
  const main = document.querySelector("main");
  main.replaceChildren(...page.querySelector("main").childNodes);
  main.dispatchEvent(new Event("page:replaced", { bubbles: true }));
  const news = main.querySelector("[data-answer], .note.bad, [aria-invalid=true]");
  if (news?.matches("[data-answer], .note")) news.tabIndex = -1;
  news?.focus();
}

const preparations = [];

// `prepare` is awaited before a form is sent in place, and stops that by resolving to false.
export function beforeSending(prepare) {
  preparations.push(prepare);
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || !("inPlace" in form.dataset)) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const rest = markBusy(form);
  if ((await Promise.all(preparations.map((prepare) => prepare()))).every(Boolean)) {
    const headers = { ...HEADERS, "X-Submitted": "1" }; // The server acts on it once. See web/repeats.py.
    const answer = await post(form.getAttribute("action") ?? location.href, new FormData(form, submitter), { headers });
    if (answer.page) return replaceMain(form, answer.page);
    if (answer.address) {
      form.reset(); // Credentials must not wait in the browser's history.
      return location.assign(answer.address);
    }
    report(form, answer);
  }
  rest();
});

addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector("form[aria-busy]") && location.reload());
