// Draws the tree that the server reads from a message's text or blocks.

import { isSafe } from "./address.js";
import { drawChart } from "./chart.js";
import { element } from "./dom.js";
import { drawElement, idOf } from "./elements.js";
import { withEmoji } from "./emoji.js";
import { place } from "./store.js";
import { drawDataTable } from "./table.js";

const TAGS = {
  actions: "div.actions",
  blocks: "div.blocks",
  bold: "strong",
  cell: "td",
  channel: "span.mention",
  column: "th",
  context: "div.context",
  divider: "hr",
  fields: "div.fields",
  heading: "h3",
  italic: "em",
  item: "li",
  label: "span.label",
  literal: "span",
  paragraph: "p",
  quote: "blockquote",
  row: "tr",
  section: "div.section",
  strike: "s",
};

/** `holder` is the message or view, as `drawElement` needs it. */
export function drawContent(node, holder) {
  if (node.kind === "input") return drawInput(node, holder);
  const children = node.children.map((child) => drawContent(child, holder));
  switch (node.kind) {
    case "text":
      return withEmoji(node.text);
    case "code":
      return element("code", {}, node.children.map(drawVerbatim));
    case "preformatted":
      return element("pre", {}, node.children.map(drawVerbatim));
    case "mention":
      return element(node.target === place.person ? "span.mention.me" : "span.mention", {}, node.text);
    case "link":
      return drawLink(node.target, children);
    case "element":
      return drawElement(node, holder);
    case "chart":
      return drawChart(node);
    case "table":
      return node.pageSize ? drawDataTable(node, children) : element("table", {}, children);
    case "bullets":
    case "numbers":
      return drawList(node, children);
    default:
      return element(TAGS[node.kind], { "data-align": node.align }, node.text, children);
  }
}

/** Rich text has no nesting: each run of items is a list of its own, with a depth. */
function drawList({ kind, start, indent = 0 }, items) {
  const list = element(kind === "numbers" ? "ol" : "ul", { start }, items);
  list.style.setProperty("--indent", indent);
  return list;
}

const drawVerbatim = (node) => (node.kind === "text" ? node.text : drawContent(node));

function drawLink(address, label) {
  if (!isSafe(address)) return element("span", {}, label);
  return element("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, label);
}

function drawInput({ text, optional, hint, children: [control] }, holder) {
  const label = element("label", { for: idOf(control, holder.origin) }, withEmoji(text));
  return element(
    "div.field",
    {},
    element("div", {}, label, optional && element("small", {}, " (optional)")),
    drawElement({ ...control, optional }, holder),
    hint && element("small", {}, hint),
    element("small.error", { role: "alert", "data-block": control.block }),
  );
}
