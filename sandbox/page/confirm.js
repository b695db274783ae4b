// The dialog that an element's `confirm` puts before its action.

import { byId, element } from "./dom.js";

const dialog = byId("confirm");

/** Resolves to whether the person agreed. */
export function confirmed({ title, text, confirm, deny, style }) {
  dialog.ariaLabel = title;
  dialog.returnValue = "";
  dialog.replaceChildren(
    element(
      "form",
      { method: "dialog" },
      element("header", {}, element("h2", {}, title)),
      element("div.blocks", {}, element("p", {}, text)),
      element(
        "footer",
        {},
        element("button.button", {}, deny),
        element("button.button", { value: "yes", "data-style": style }, confirm),
      ),
    ),
  );
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
