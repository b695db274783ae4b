// The top modal of the current person.

import { avatar } from "./avatar.js";
import { drawContent } from "./content.js";
import { byId, element, reconcile } from "./dom.js";
import { icon } from "./icons.js";
import { act } from "./server.js";
import { place, world } from "./store.js";

const dialog = byId("modal");
const myViews = () => world.views.filter((view) => view.person === place.person);
const goBack = () => act("dismiss", { view: myViews().at(-1).id });
const dismiss = () => act("dismiss", { view: myViews().at(-1).id, all: true });
const forms = dialog.appendChild(element("div"));

dialog.oncancel = (event) => {
  event.preventDefault(); // Escape asks the server, whose next picture closes it.
  dismiss();
};

export function drawModal() {
  const views = myViews();
  const top = views.at(-1);
  const focused = document.activeElement.id;
  const scrolled = forms.querySelector(`[data-view="${top?.id}"] > .blocks`)?.scrollTop ?? 0;
  reconcile(forms, top ? [[[top.id, top.hash], () => drawForm(top, views.length > 1)]] : []);
  if (!top) return dialog.close();
  // An update redraws the form, which must not cost the person their place in it.
  if (focused && dialog.contains(byId(focused))) byId(focused).focus({ preventScroll: true });
  forms.querySelector("form > .blocks").scrollTop = scrolled;
  showErrors(top.errors);
  dialog.ariaLabel = top.title;
  if (!dialog.open) {
    dialog.showModal();
    forms.querySelector(".field :is(input, textarea, select)")?.focus();
  }
}

let shownErrors;

function showErrors(errors) {
  for (const slot of forms.querySelectorAll(".error")) slot.textContent = errors[slot.dataset.block] ?? "";
  const firstField = forms.querySelector(".error:not(:empty)")?.parentElement;
  if (JSON.stringify(errors) !== shownErrors) firstField?.scrollIntoView({ block: "nearest" });
  shownErrors = JSON.stringify(errors);
}

function drawForm(view, isPushed) {
  function onsubmit(event) {
    event.preventDefault();
    if (view.submit) act("submit", { view: view.id });
  }
  return element(
    "form",
    { "data-view": view.id, onsubmit },
    element(
      "header",
      {},
      isPushed
        ? element("button.icon-button", { type: "button", "aria-label": "Previous", onclick: goBack }, icon("back"))
        : avatar(world.bot),
      element("h2", {}, view.title),
      element("button.icon-button", { type: "button", "aria-label": "Dismiss", onclick: dismiss }, icon("close")),
    ),
    drawContent(view.content, { origin: { view: view.id }, states: view.states }),
    element(
      "footer",
      {},
      element("button.button", { type: "button", onclick: goBack }, view.close),
      view.submit && element("button.button", { "data-style": "primary" }, view.submit),
    ),
  );
}
