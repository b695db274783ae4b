// Draws the tree that the server reads from a message's text or blocks.

import { element } from "./dom.js";
import { withEmoji } from "./emoji.js";
import { act } from "./server.js";
import { place } from "./store.js";

const SAFE_ADDRESS = /^(https?:\/\/|mailto:)/i;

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
  literal: "span",
  paragraph: "p",
  quote: "blockquote",
  row: "tr",
  section: "div.section",
  strike: "s",
  table: "table",
};

/** `origin` tells the server which message or view a pressed button belongs to. */
export function drawContent(node, origin) {
  const children = node.children.map((child) => drawContent(child, origin));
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
    case "button":
      return drawButton(node, origin);
    case "input":
      return drawInput(node);
    case "bullets":
    case "numbers":
      return drawList(node, children);
    default:
      return element(TAGS[node.kind], {}, node.text, children);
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
  if (!SAFE_ADDRESS.test(address)) return element("span", {}, label);
  return element("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, label);
}

function drawButton(node, origin) {
  async function press({ currentTarget: button }) {
    if (node.confirm && !confirm(node.confirm)) return;
    if (SAFE_ADDRESS.test(node.target)) open(node.target, "_blank", "noopener,noreferrer");
    button.setAttribute("aria-busy", "true");
    await act("press", { ...origin, block: node.block_id, action: node.action_id });
    button.removeAttribute("aria-busy");
  }
  return element("button.button", { type: "button", "data-style": node.style, onclick: press }, withEmoji(node.text));
}

function drawInput(node) {
  const id = `input-${node.block_id}`;
  const label = element("label", { id: `${id}-label`, for: id }, node.text);
  return element(
    "div.field",
    {},
    element("div", {}, label, node.optional && element("small", {}, " (optional)")),
    node.control === "radio_buttons" ? drawRadioButtons(node, label) : drawControl(node, id),
    node.hint && element("small", {}, node.hint),
    element("small.error", { role: "alert", "data-block": node.block_id }),
  );
}

function drawControl(node, id) {
  const isSelect = node.control === "static_select";
  // As in Slack, a required choice that has been made cannot be unmade.
  const blank = isSelect && (node.optional || !node.initial) ? [["", node.placeholder ?? "Select an option"]] : [];
  const control = element(
    isSelect ? "select" : node.multiline ? "textarea" : "input",
    { id, name: node.block_id, placeholder: node.placeholder, autocomplete: "off" },
    [...blank, ...node.options].map(([value, label]) => element("option", { value }, label)),
  );
  control.value = node.initial;
  return control;
}

function drawRadioButtons({ block_id: name, options, initial }, label) {
  const drawOption = ([value, text]) =>
    element("label", {}, element("input", { type: "radio", name, value, checked: value === initial }), text);
  return element("div.radios", { role: "radiogroup", "aria-labelledby": label.id }, options.map(drawOption));
}
