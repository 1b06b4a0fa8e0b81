// Clears the screen: at the Escape key, at the panic button, and when the session has ended.
"use strict";

const said = (name) => document.querySelector(`meta[name=${name}]`)?.content;
let isWatching = Boolean(said("pulse"));

function wipe(notice = "") {
  isWatching = false;
  for (const part of document.querySelectorAll("nav, footer")) part.remove();
  document.querySelector("main")?.replaceChildren(notice);
}

function leave(event) {
  event.preventDefault();
  const address = document.getElementById("leave")?.action;
  isWatching = false;
  stop();
  document.body.replaceChildren();
  if (address) fetch(address, { method: "POST", keepalive: true, redirect: "manual" }).catch(() => {});
  location.replace("about:blank");
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) leave(event);
}, true);

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.id === "leave") return leave(event);
  if (form.id === "panic") {
    stop(); // a browser makes only six calls at a time, and this one must not queue
    wipe("One moment…");
  } else if ("darkens" in (event.submitter?.dataset ?? {})) {
    // Its own act ends the session, and must not cut off the answer. The form has been read by then.
    isWatching = false;
    setTimeout(() => wipe("One moment…"));
  }
});

addEventListener("click", (event) => { if ("print" in (event.target.dataset ?? {})) print(); });

// Whatever the browser keeps of a page that was left, it is an empty one.
addEventListener("pagehide", () => document.body.replaceChildren());
addEventListener("pageshow", (event) => { if (event.persisted) location.reload(); });

// A tab in the background is seldom given time, so it shows nothing until it has asked again.
addEventListener("visibilitychange", () => {
  if (document.hidden && isWatching) document.body.classList.add("covered");
  else pulse();
});

async function pulse() {
  if (!isWatching) return document.body.classList.remove("covered");
  let answer, session;
  try {
    answer = await fetch(said("pulse"), { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(10000) });
    session = await answer.text();
  } catch (error) {
    // Going to another page also cuts a call short, so only a second failure counts.
    const isGone = error.name === "TimeoutError" || await fetch("/_/app.js").then(() => false, () => true);
    if (isGone && isWatching) wipe("This page has lost its program. Reload it, or start it again from the terminal.");
    return document.body.classList.toggle("covered", document.hidden && isWatching);
  }
  if (!isWatching) return;
  if (answer.ok && session === said("session")) return document.body.classList.toggle("covered", document.hidden);
  wipe();
  location.replace(answer.status === 403 ? "/" : said("cleared"));
}

(async () => {
  while (isWatching) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    await pulse();
  }
})();

// The report of a panic follows the work.
addEventListener("DOMContentLoaded", async () => {
  while (document.querySelector("[data-pending]")) {
    await new Promise((resolve) => setTimeout(resolve, 500));
    const text = await fetch(location.href).then((answer) => answer.text(), () => null);
    if (text === null) return wipe("This page has lost its program, and cannot say how far the panic got.");
    const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("main");
    const main = document.querySelector("main");
    if (main && fresh.innerHTML !== main.innerHTML) main.replaceChildren(...fresh.childNodes);
  }
});
