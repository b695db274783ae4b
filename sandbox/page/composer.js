// The box in which a person types.

import { Attachments } from "./attachments.js";
import { element } from "./dom.js";
import { icon } from "./icons.js";

const CLIP_LABEL = "Send as a voice clip";

export class Composer {
  #drafts = new Map();
  #draftKey = null;
  #attachments = new Attachments();
  #shortcuts = element("div.shortcuts");

  /** `onSend(text, { asClip, files })` resolves to null if the text did not go. */
  constructor(label, onSend) {
    this.onSend = onSend;
    this.input = element("textarea", { "aria-label": label, rows: 1, onkeydown: (event) => this.#onKey(event) });
    const sendButton = element("button.send", { "aria-label": "Send", onclick: () => this.#send() }, icon("send"));
    const clipButton = element(
      "button.send-clip",
      { "aria-label": CLIP_LABEL, title: CLIP_LABEL, onclick: () => this.#send({ asClip: true }) },
      icon("microphone"),
    );
    const { list, button } = this.#attachments;
    this.element = element("div.composer", {}, this.input, list, button, this.#shortcuts, clipButton, sendButton);
  }

  /** Point it at a conversation. Each `draftKey` keeps its own unsent text and files. */
  aim(draftKey, placeholder, shortcuts) {
    if (draftKey === this.#draftKey) return;
    this.#drafts.set(this.#draftKey, [this.input.value, this.#attachments.files]);
    this.#draftKey = draftKey;
    [this.input.value, this.#attachments.files] = this.#drafts.get(draftKey) ?? ["", []];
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

  async #send({ asClip = false } = {}) {
    const text = this.input.value.trim();
    const draftKey = this.#draftKey;
    const files = asClip ? [] : this.#attachments.files;
    if (!text && files.length === 0 && !asClip) return; // For an empty clip, the sandbox says how to make one.
    this.input.value = "";
    if (!asClip) this.#attachments.files = [];
    const sent = await this.onSend(text, { asClip, files });
    if (sent || draftKey !== this.#draftKey) return;
    this.input.value ||= text;
    this.#attachments.files = [...files, ...this.#attachments.files];
  }
}
