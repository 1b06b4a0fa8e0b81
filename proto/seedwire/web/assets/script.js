// Every page works without this script. It keeps what is on the screen true.
"use strict";

// A page that Back restores from the browser's memory may show a form that has been answered.
addEventListener("pagehide", (event) => { document.body.hidden = event.persisted; });
addEventListener("pageshow", (event) => { if (event.persisted) location.reload(); });

addEventListener("submit", (event) => event.target.setAttribute("aria-busy", "true"));

// An element with an id and `data-live="address"` follows the element of that id at that address.
// It is left alone while the focus is in it, so that no key press lands on something new, unless
// it has `data-urgent`. Elements with the same address share one request.
const shown = new WeakMap();
const live = [...document.querySelectorAll("[data-live]")];
for (const element of live) shown.set(element, element.innerHTML);

async function refresh(address) {
  let answer, page;
  try {
    answer = await fetch(address, { headers: { "X-Refresh": "1" } });
    page = new DOMParser().parseFromString(await answer.text(), "text/html");
  } catch {
    // Leaving the page also cuts a request short, so only a second failure shows a closed server.
    return fetch("/script.js").catch(blank);
  }
  if (answer.status === 403) return blank();
  for (const element of live.filter((each) => each.dataset.live === address)) {
    const fresh = page.getElementById(element.id);
    const isInUse = element.contains(document.activeElement) && !("urgent" in element.dataset);
    if (fresh && !isInUse && fresh.innerHTML !== shown.get(element)) {
      shown.set(element, fresh.innerHTML);
      element.replaceChildren(...fresh.childNodes);
    }
  }
}

function blank() {
  live.length = 0;
  document.body.replaceChildren(document.getElementById("ended").content);
}

async function follow(address, seconds) {
  while (live.length) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    if (live.length) await refresh(address);
  }
}

const periods = new Map(live.map((each) => [each.dataset.live, each.dataset.every ?? 5]));
for (const [address, seconds] of periods) follow(address, seconds);
// A tab that was in the background, or a laptop that slept, catches up at once.
addEventListener("focus", () => { if (live.length) periods.forEach((_, address) => refresh(address)); });
