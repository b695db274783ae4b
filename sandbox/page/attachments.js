// The paperclip, and the files that wait in a composer to be sent.

import { element } from "./dom.js";
import { icon } from "./icons.js";
import { toast } from "./server.js";

const LABEL = "Attach a file";
const MOST_MEGABYTES = 10;

export class Attachments {
  #files = [];
  #picker = element("input", { type: "file", multiple: true, hidden: true, onchange: () => this.#add() });

  list = element("div.chips.attachments");
  button = element(
    "div.attach",
    {},
    element("button", { "aria-label": LABEL, title: LABEL, onclick: () => this.#picker.click() }, icon("paperclip")),
    this.#picker,
  );

  /** Each is `{ name, size, data }`, with `data` in base64. */
  get files() {
    return this.#files;
  }

  set files(files) {
    this.#files = files;
    this.list.replaceChildren(...files.map((file) => this.#draw(file)));
  }

  async #add() {
    const picked = [...this.#picker.files];
    this.#picker.value = "";
    const bytes = [...this.files, ...picked].reduce((sum, { size }) => sum + size, 0);
    if (bytes > MOST_MEGABYTES * 2 ** 20) return toast(`The sandbox takes ${MOST_MEGABYTES} MB of files a message.`);
    const added = await Promise.all(picked.map(read));
    this.files = [...this.files, ...added];
  }

  #draw(file) {
    const onclick = () => (this.files = this.files.filter((each) => each !== file));
    const remove = element("button", { "aria-label": `Remove ${file.name}`, onclick }, icon("close"));
    return element("span.chip", {}, icon("file"), file.name, remove);
  }
}

const read = (file) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, size: file.size, data: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => toast(`${file.name} could not be read.`);
    reader.readAsDataURL(file);
  });
