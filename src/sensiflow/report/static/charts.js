// Draws each chart from its specification and the rows beside it.

const parsed = (element) => (element ? JSON.parse(element.textContent) : {});
const shared = parsed(document.getElementById("datasets"));
const dark = matchMedia("(prefers-color-scheme: dark)");
const compiled = {};
document.documentElement.classList.add("scripted");

async function draw(element) {
  const kind = element.dataset.chart;
  const given = parsed(element.querySelector("script"));
  const own = kind === "own"; // It brings its specification, with the rows inside.
  const datasets = own ? {} : { ...shared, rows: given };
  let width = element.clientWidth;
  // Each kind of chart is compiled once, and given its rows and its width afterwards.
  const patch = (bare) => {
    compiled[kind] ??= bare;
    const data = bare.data.map((each) => ({ ...each, values: datasets[each.name] ?? each.values }));
    return structuredClone({ ...bare, data, width, autosize: { type: "fit-x", contains: "padding" } });
  };
  const { view } = await vegaEmbed(element, own ? given : (compiled[kind] ?? specifications[kind]), {
    actions: false,
    ast: true, // the page's security policy forbids compiling expressions
    defaultStyle: false,
    logLevel: 1, // errors only: a layer that happens to have no rows raises a warning
    patch,
    renderer: "svg",
    tooltip: { theme: dark.matches ? "dark" : "light" },
  });
  new ResizeObserver(() => {
    if (element.clientWidth && element.clientWidth !== width) view.width((width = element.clientWidth)).runAsync();
  }).observe(element);
}

(async () => {
  for (const element of document.querySelectorAll("[data-chart]")) {
    await draw(element).catch(console.error);
    // Let the page paint, so that the first charts show while the rest are drawn.
    await new Promise((resume) => setTimeout(resume));
  }
  document.documentElement.dataset.drawn = "";
})();
