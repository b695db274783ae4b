// Draws a file or a voice clip that is attached to a message.

import { clock, element } from "./dom.js";
import { icon } from "./icons.js";

const BARS = 28;
const UNTRANSCRIBED = { processing: "Transcribing…", failed: "No transcript" };

export const drawFile = (file) => (file.clip ? drawClip(file.clip) : drawDocument(file));

const drawDocument = ({ name, caption }) =>
  element(
    "div.card.file",
    { role: "group", "aria-label": `File: ${name}` },
    element("span.file-icon", {}, icon("file")),
    element("div", {}, element("strong", {}, name), element("small", {}, caption)),
  );

const drawClip = ({ text, status, seconds }) =>
  element(
    "div.card.file.clip",
    { role: "group", "aria-label": "Voice clip" },
    element("span.file-icon", {}, icon("microphone")),
    element("div.waveform", {}, drawBars(text), element("small", {}, clock(seconds))),
    element("p", {}, UNTRANSCRIBED[status] ?? text),
  );

/** There is no sound, so the words give each clip a shape of its own. */
const drawBars = (text) =>
  Array.from({ length: BARS }, (_, index) => {
    const bar = element("i");
    bar.style.height = `${5 + ((text.charCodeAt(index % text.length) * 7) % 18)}px`;
    return bar;
  });
