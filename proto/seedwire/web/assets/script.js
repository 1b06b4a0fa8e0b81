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

async function refresh(address, why = "1") {
  let answer, page;
  try {
    answer = await fetch(address, { headers: { "X-Refresh": why } });
    page = new DOMParser().parseFromString(await answer.text(), "text/html");
  } catch {
    // Leaving the page also cuts a request short, so only a second failure shows a closed server.
    return fetch("/script.js").catch(blank);
  }
  if (answer.status === 403) return blank();
  for (const element of live.filter((each) => each.dataset.live === address)) {
    const fresh = page.getElementById(element.id);
    const isUrgent = "urgent" in element.dataset || why === "typing";
    const isInUse = element.contains(document.activeElement) && !isUrgent;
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

function refreshAll(elements) {
  return Promise.all([...new Set(elements.map((each) => each.dataset.live))].map((a) => refresh(a)));
}

async function follow(seconds) {
  while (live.length) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    await refreshAll(live.filter((each) => period(each) === seconds));
  }
}

const period = (element) => Number(element.dataset.every ?? 5);
new Set(live.map(period)).forEach(follow);
// A tab that was in the background, or a laptop that slept, catches up at once.
addEventListener("focus", () => refreshAll(live));

// Typing in a GET form's field with `data-searches` makes the page follow that form's address.
addEventListener("input", ({ target }) => {
  if (!("searches" in target.dataset)) return;
  const address = `${target.form.action}?${new URLSearchParams(new FormData(target.form))}`;
  for (const element of live) element.dataset.live = address;
  refresh(address, "typing");
});
