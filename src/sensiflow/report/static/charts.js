// Draws each chart from its specification and the rows beside it.

const parsed = (element) => (element ? JSON.parse(element.textContent) : {});
const shared = parsed(document.getElementById("datasets"));
const dark = matchMedia("(prefers-color-scheme: dark)");

async function draw(element) {
  const specification = specifications[element.dataset.chart];
  const rows = parsed(element.querySelector("script"));
  const overTime = ["trend", "lanes"].includes(element.dataset.chart);
  const datasets = { ...(overTime ? structuredClone(shared) : {}), rows };
  // `ast` interprets expressions, which the page's security policy would not let it compile.
  const { view } = await vegaEmbed(element, { ...specification, datasets }, {
    actions: false,
    ast: true,
    defaultStyle: false,
    renderer: "svg",
    tooltip: { theme: dark.matches ? "dark" : "light" },
  });
  new ResizeObserver(() => {
    if (element.clientWidth) view.signal("width", element.clientWidth).runAsync();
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
