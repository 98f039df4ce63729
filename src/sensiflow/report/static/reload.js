// Keeps the list of monitors fresh, in place: the reader keeps the focus, and an outage does not end it.

async function reload() {
  const answer = await fetch(location.origin + location.pathname, { signal: AbortSignal.timeout(50_000) });
  if (!answer.ok) throw new Error(answer.statusText);
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  const focused = document.activeElement.getAttribute("href");
  for (const part of ["header", "main", "footer"]) {
    document.querySelector(part).replaceChildren(...fresh.querySelector(part).childNodes);
  }
  document.title = fresh.title;
  [...document.links].find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
}

if (document.getElementById("stale")) {
  setInterval(() => reload().catch(() => (document.getElementById("stale").hidden = false)), 60_000);
}
