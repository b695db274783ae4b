// Draws buttons, menus and text boxes, and reports their use.

import { openInNewTab } from "./address.js";
import { confirmed } from "./confirm.js";
import { element } from "./dom.js";
import { withEmoji } from "./emoji.js";
import { icon } from "./icons.js";
import { openMenu } from "./menu.js";
import { drawOptionList, drawSelect } from "./selects.js";
import { act, actInOrder } from "./server.js";

/** `origin` names the message or view to the server, and `states` has what each element holds and offers. */
export function drawElement(node, { origin, states = [] }) {
  const { block, action } = node;
  const where = { ...origin, block, action };
  const state = states.find((each) => each.block === block && each.action === action);
  const control = { ...node, ...state, id: idOf(node, origin) };

  /** Resolves to false if the person thought better of it. */
  async function use(entry, address) {
    if (node.confirm && !(await confirmed(node.confirm))) return false;
    openInNewTab(address);
    await (node.dispatches ? act : actInOrder)("press", { ...where, entry });
    return true;
  }

  switch (node.type) {
    case "button":
      return drawButton(control, use);
    case "overflow":
      return drawOverflow(control, use);
    case "plain_text_input":
      return drawTextBox(control, use, (entry) => actInOrder("type", { ...where, entry }));
    case "timepicker":
      return drawTimePicker(control, use);
    case "checkboxes":
    case "radio_buttons":
      return drawOptionList(control, use);
    default:
      return drawSelect(control, use);
  }
}

export const idOf = ({ block, action }, { view, ts }) => encodeURIComponent(`${view ?? ts}/${block}/${action}`);

function drawButton({ label, style, target }, use) {
  async function onclick({ currentTarget: button }) {
    button.setAttribute("aria-busy", "true");
    await use([], target);
    button.removeAttribute("aria-busy");
  }
  return element(
    "button.button",
    { type: "button", "data-style": style, onclick },
    withEmoji(label),
    target ? icon("outward") : null,
  );
}

function drawOverflow({ choices }, use) {
  const items = choices.map(({ value, label, description, url }) => ({
    label: withEmoji(label),
    description,
    onChoose: () => use([value], url),
  }));
  const onclick = ({ currentTarget }) => openMenu(currentTarget, "Options", items);
  const attributes = { type: "button", "aria-label": "More options", "aria-haspopup": "menu", onclick };
  return element("button.button.overflow", attributes, icon("more"));
}

function drawTimePicker({ id, entry, label }, use) {
  const onchange = () => use([box.value].filter(Boolean));
  const box = element("input", { id, type: "time", "aria-label": label || "Time", onchange });
  box.value = entry[0] ?? "";
  return box;
}

function drawTextBox({ id, entry, placeholder, multiline, dispatches }, use, onType) {
  function onkeydown(event) {
    if (!dispatches || event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    use([box.value]);
  }
  const oninput = () => onType([box.value]);
  const box = element(multiline ? "textarea" : "input", { id, placeholder, autocomplete: "off", oninput, onkeydown });
  box.value = entry[0] ?? "";
  return box;
}
