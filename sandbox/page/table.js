// Draws a `data_table`, which pages, sorts and filters.

import { element } from "./dom.js";

/** `drawn` holds an element for each of the table's rows, the header's first. */
export function drawDataTable({ caption, pageSize, children: [, ...nodes] }, [header, ...drawn]) {
  const rows = drawn.map((row, index) => ({ row, cells: nodes[index].children }));
  const body = element("tbody");
  const position = element("span");
  const filter = element("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", oninput: () => show(0) });
  const previous = element("button.label", { onclick: () => show(page - 1) }, "Previous");
  const next = element("button.label", { onclick: () => show(page + 1) }, "Next");
  let page = 0;

  function show(wanted) {
    const kept = rows.filter(({ row }) => row.textContent.toLowerCase().includes(filter.value.toLowerCase()));
    const pages = Math.max(Math.ceil(kept.length / pageSize), 1);
    page = wanted;
    body.replaceChildren(...kept.slice(page * pageSize, (page + 1) * pageSize).map(({ row }) => row));
    position.textContent = `Page ${page + 1} of ${pages}`;
    previous.disabled = page === 0;
    next.disabled = page === pages - 1;
  }

  function sortBy(heading, column) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    const isNumeric = rows.every(({ cells }) => cells[column].value != null);
    const text = ({ row }) => row.children[column].textContent;
    const compare = (a, b) => (isNumeric ? a.cells[column].value - b.cells[column].value : text(a).localeCompare(text(b)));
    rows.sort((a, b) => sign * compare(a, b));
    for (const each of header.children) each.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    show(0);
  }

  [...header.children].forEach((heading, column) => {
    heading.append(element("button", { onclick: () => sortBy(heading, column) }, [...heading.childNodes]));
  });
  show(0);
  return element(
    "div.data-table",
    {},
    element("div.controls", {}, element("strong", {}, caption), filter),
    element("table", { "aria-label": caption }, element("thead", {}, header), body),
    element("div.controls", {}, previous, position, next),
  );
}
