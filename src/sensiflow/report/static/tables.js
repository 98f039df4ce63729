// Sorts, filters and folds the tables, and stacks those that are too wide. Without scripts they show whole.

const UNACCENTED = { ß: "ss", ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe", ς: "σ" };
const simplified = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}]/gu, "").replace(/[ßøłđıæœς]/g, (letter) => UNACCENTED[letter]);
const nameOf = (cell) => (cell.querySelector("bdi") ?? cell).textContent.trim();

function fit(box) {
  const table = box.querySelector("table");
  const titles = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent.trim());
  for (const cell of table.querySelectorAll("tbody td")) {
    if (titles[cell.cellIndex] && !cell.querySelector("[data-label]")) cell.dataset.title = titles[cell.cellIndex];
  }
  table.classList.remove("stacked");
  table.classList.toggle("stacked", box.scrollWidth > box.clientWidth);
}

function enliven(box) {
  const body = box.querySelector("tbody");
  const filter = box.querySelector("input[type=search]");
  const more = box.querySelector(".more");
  const [count, unfold] = more.children;
  const rows = [...body.rows];
  const names = new Map(rows.map((row) => [row, simplified(nameOf(row.cells[0]))]));
  const counted = (some, all) => [some, all].map((each) => each.length.toLocaleString("en")).join(" of ");
  let limit = Number(box.dataset.fold);

  function show(most = limit) {
    const typed = filter ? filter.value.trim() : "";
    const wanted = simplified(typed);
    const matches = rows.filter((row) => names.get(row).includes(wanted));
    const shown = matches.slice(0, most);
    body.replaceChildren();
    for (const row of shown) body.append(row);
    count.textContent = counted(shown, matches);
    more.hidden = shown.length === matches.length;
    if (filter) {
      const textContent = `Filtered: ${counted(matches, rows)} names hold “${typed}”.`;
      Object.assign(box.querySelector(".filtered"), { textContent, hidden: !typed });
    }
    fit(box.querySelector(".scroll"));
  }

  function sort(heading) {
    const byName = heading.dataset.sort === "text";
    const was = heading.getAttribute("aria-sort");
    const ascending = was ? was === "descending" : byName;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const value = (row) => {
      const cell = row.cells[heading.cellIndex];
      return byName ? nameOf(cell) : parseFloat(cell.dataset.value ?? cell.textContent.replaceAll(",", ""));
    };
    const values = new Map(rows.map((row) => [row, value(row)]));
    const order = byName ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    rows.sort((one, other) => {
      const [a, b] = [values.get(one), values.get(other)];
      // A missing figure comes last either way.
      return Number.isNaN(a) - Number.isNaN(b) || order(a, b) * (ascending ? 1 : -1) || 0;
    });
    show();
  }

  for (const heading of box.querySelectorAll("th[data-sort]")) {
    // Chromium leaves a real button out of the headings that it repeats on each printed page.
    Object.assign(heading.firstElementChild, { role: "button", tabIndex: 0 });
    heading.addEventListener("click", () => sort(heading));
    heading.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      sort(heading);
    });
  }
  if (filter) {
    filter.hidden = false;
    filter.addEventListener("input", () => show());
  }
  unfold.addEventListener("click", () => {
    limit = Infinity;
    show();
  });
  addEventListener("beforeprint", () => show(Infinity));
  addEventListener("afterprint", () => show());
  show();
}

document.querySelectorAll("[data-fold]").forEach(enliven);

for (const box of document.querySelectorAll(".scroll")) {
  let width;
  new ResizeObserver(() => {
    if (box.clientWidth === width) return;
    width = box.clientWidth;
    // Not at once: stacking changes the size that is being observed.
    setTimeout(fit, 0, box);
  }).observe(box);
  fit(box);
}
