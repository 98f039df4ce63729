// Sorts, filters and folds the tables. Without scripts they show whole.

function enliven(box) {
  const body = box.querySelector("tbody");
  const filter = box.querySelector("input[type=search]");
  const more = box.querySelector(".more");
  const [count, unfold] = more.children;
  const rows = [...body.rows];
  let limit = Number(box.dataset.fold);

  function show() {
    const wanted = filter ? filter.value.toLowerCase() : "";
    const matches = rows.filter((row) => row.cells[0].textContent.toLowerCase().includes(wanted));
    const shown = matches.slice(0, limit);
    body.replaceChildren();
    for (const row of shown) body.append(row);
    const [some, all] = [shown, matches].map((each) => each.length.toLocaleString("en"));
    count.textContent = matches.length ? `${some} of ${all}` : "Nothing matches.";
    unfold.hidden = shown.length === matches.length;
    more.hidden = unfold.hidden && matches.length > 0;
  }

  function sort(heading) {
    const byName = heading.dataset.sort === "text";
    const was = heading.getAttribute("aria-sort");
    const ascending = was ? was === "descending" : byName;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const value = (row) => {
      const cell = row.cells[heading.cellIndex];
      return byName ? cell.textContent.trim() : parseFloat(cell.dataset.value ?? cell.textContent.replaceAll(",", ""));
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
    heading.addEventListener("click", () => sort(heading));
  }
  if (filter) {
    filter.hidden = false;
    filter.addEventListener("input", show);
  }
  unfold.addEventListener("click", () => {
    limit = Infinity;
    show();
  });
  show();
}

document.querySelectorAll("[data-fold]").forEach(enliven);
