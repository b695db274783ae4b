// The top modal of the current person.

import { avatar } from "./avatar.js";
import { drawContent } from "./content.js";
import { byId, element, reconcile } from "./dom.js";
import { icon } from "./icons.js";
import { act } from "./server.js";
import { place, world } from "./store.js";

const dialog = byId("modal");
const myViews = () => world.views.filter((view) => view.person === place.person);
const dismiss = () => act("dismiss", { view: myViews().at(-1).id });

dialog.oncancel = (event) => {
  event.preventDefault(); // Escape asks the server, whose next picture closes it.
  dismiss();
};

export function drawModal() {
  const views = myViews();
  const top = views.at(-1);
  // Those underneath stay in the page, hidden, to keep what was typed in them.
  reconcile(dialog, views.map((view) => [[view.id, view.hash], () => drawForm(view)]));
  if (!top) return dialog.close();
  for (const form of dialog.children) form.hidden = form !== dialog.lastChild;
  for (const slot of dialog.lastChild.querySelectorAll(".error")) {
    slot.textContent = top.errors[slot.dataset.block] ?? "";
  }
  dialog.ariaLabel = top.title;
  if (!dialog.open) {
    dialog.showModal();
    dialog.lastChild.querySelector("input, textarea, select")?.focus();
  }
}

function drawForm(view) {
  function onsubmit(event) {
    event.preventDefault();
    act("submit", { view: view.id, values: Object.fromEntries(new FormData(event.target)) });
  }
  return element(
    "form",
    { onsubmit },
    element(
      "header",
      {},
      avatar(world.bot),
      element("h2", {}, view.title),
      element("button.icon-button", { type: "button", "aria-label": "Dismiss", onclick: dismiss }, icon("close")),
    ),
    drawContent(view.content, { view: view.id }),
    element(
      "footer",
      {},
      element("button.button", { type: "button", onclick: dismiss }, view.close),
      view.submit && element("button.button", { "data-style": "primary" }, view.submit),
    ),
  );
}
