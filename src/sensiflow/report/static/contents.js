// Lists a long page's sections under its title.

for (const heading of document.querySelectorAll("section[id]:not(.verdict) > h2")) {
  const link = Object.assign(document.createElement("a"), { href: `#${heading.parentElement.id}` });
  link.textContent = heading.textContent;
  document.getElementById("contents")?.append(link);
}
