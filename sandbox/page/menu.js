// A menu that pops up beside its button. There is one for the page, so that a redrawn message does not close it.

import { byId, element } from "./dom.js";

const GAP = 4;
const menu = byId("menu");

/** Each item is `{ label, description, picture, onChoose }`. */
export function openMenu(opener, name, items) {
  (opener.closest("dialog") ?? document.body).append(menu); // All that is outside an open modal is inert.
  menu.ariaLabel = name;
  menu.replaceChildren(...items.map(drawItem));
  menu.showPopover();
  const { top, right, bottom } = opener.getBoundingClientRect();
  const fitsBelow = bottom + GAP + menu.offsetHeight < innerHeight;
  menu.style.top = `${fitsBelow ? bottom + GAP : top - GAP - menu.offsetHeight}px`;
  menu.style.left = `${Math.max(GAP, right - menu.offsetWidth)}px`;
  menu.firstChild.focus();
}

function drawItem({ label, description, picture, onChoose }) {
  function onclick() {
    menu.hidePopover();
    onChoose();
  }
  return element(
    "button",
    { role: "menuitem", "aria-label": label, onclick },
    picture,
    element("span", {}, label, description && element("small", {}, description)),
  );
}
