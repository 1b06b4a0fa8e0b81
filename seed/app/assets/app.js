// Clears the screen: at the Escape key, at the panic button, and when the session has ended.
"use strict";

const said = (name) => document.querySelector(`meta[name=${name}]`)?.content;
const STOPPED = "The program has stopped, so Panic does nothing here. Start it again from the terminal.";
const UNFINISHED = "The program has stopped, and this may be unfinished. Start it again, and press Panic.";
const isPending = () => Boolean(document.querySelector("[data-pending]"));
let isWatching = Boolean(said("pulse"));

function wipe(notice = "") {
  isWatching = false;
  cover(false);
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

// While it cannot know of a Harm Spike, the page shows nothing: in the background, where a tab is
// seldom given time, and when the program is slow to answer.
const cover = (is) => document.body.classList.toggle("covered", is && isWatching);
addEventListener("visibilitychange", () => (document.hidden ? cover(true) : pulse()));

async function pulse() {
  if (!isWatching) return;
  const late = setTimeout(cover, 5000, true);
  let answer, session;
  try {
    answer = await fetch(said("pulse"), { headers: { "X-Refresh": "1" } });
    session = await answer.text();
  } catch {
    // Going to another page also cuts a call short, so only a second failure counts.
    if (await fetch("/_/app.js").then(() => false, () => isWatching)) wipe(isPending() ? UNFINISHED : STOPPED);
    return;
  } finally {
    clearTimeout(late);
  }
  if (!isWatching) return;
  if (answer.ok && session === said("session")) return cover(document.hidden);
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
  while (isPending()) {
    await new Promise((resolve) => setTimeout(resolve, 500));
    const text = await fetch(location.href).then((answer) => answer.text(), () => null);
    if (text === null) return wipe(UNFINISHED);
    const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("main");
    const main = document.querySelector("main");
    if (isWatching && fresh.innerHTML !== main.innerHTML) main.replaceChildren(...fresh.childNodes);
  }
});
