// The menu of an app's message shortcuts. There is one for the page, so that a redrawn message does not close it.

import { avatar } from "./avatar.js";
import { byId, element } from "./dom.js";
import { act } from "./server.js";
import { world } from "./store.js";

const GAP = 4;
const menu = byId("message-menu");

export function openMenu(message, opener) {
  menu.replaceChildren(...world.shortcuts.map((shortcut) => drawItem(shortcut, message)));
  menu.showPopover();
  const { top, right, bottom } = opener.getBoundingClientRect();
  const fitsBelow = bottom + GAP + menu.offsetHeight < innerHeight;
  menu.style.top = `${fitsBelow ? bottom + GAP : top - GAP - menu.offsetHeight}px`;
  menu.style.left = `${Math.max(GAP, right - menu.offsetWidth)}px`;
  menu.firstChild.focus();
}

function drawItem({ name, description }, { channel, ts }) {
  function onclick() {
    menu.hidePopover();
    act("shortcut", { channel, ts, name });
  }
  return element(
    "button",
    { role: "menuitem", "aria-label": name, onclick },
    avatar(world.bot),
    element("span", {}, element("strong", {}, name), element("small", {}, description)),
  );
}
