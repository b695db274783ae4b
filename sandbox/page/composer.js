// The box in which a person types.

import { element } from "./dom.js";
import { icon } from "./icons.js";

export class Composer {
  #drafts = new Map();
  #draftKey = null;
  #shortcuts = element("div.shortcuts");

  /** `onSend(text)` resolves to null if the text did not go. */
  constructor(label, onSend) {
    this.onSend = onSend;
    this.input = element("textarea", { "aria-label": label, rows: 1, onkeydown: (event) => this.#onKey(event) });
    const sendButton = element("button.send", { "aria-label": "Send", onclick: () => this.#send() }, icon("send"));
    this.element = element("div.composer", {}, this.input, this.#shortcuts, sendButton);
  }

  /** Point it at a conversation. Each `draftKey` keeps its own unsent text. */
  aim(draftKey, placeholder, shortcuts) {
    if (draftKey === this.#draftKey) return;
    this.#drafts.set(this.#draftKey, this.input.value);
    this.#draftKey = draftKey;
    this.input.value = this.#drafts.get(draftKey) ?? "";
    this.input.placeholder = placeholder;
    this.#shortcuts.replaceChildren(
      ...shortcuts.map((text) =>
        element("button", { "aria-label": `Insert ${text}`, onclick: () => this.#startWith(text) }, text),
      ),
    );
  }

  #startWith(text) {
    if (!this.input.value.startsWith(text)) this.input.value = `${text} ${this.input.value}`;
    this.input.focus();
  }

  #onKey(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    this.#send();
  }

  async #send() {
    const text = this.input.value.trim();
    const draftKey = this.#draftKey;
    if (!text) return;
    this.input.value = "";
    const sent = await this.onSend(text);
    if (!sent && draftKey === this.#draftKey) this.input.value ||= text;
  }
}
