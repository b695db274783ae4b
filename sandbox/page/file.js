// Draws a file, a picture, an email or a voice clip that is attached to a message.

import { clock, element } from "./dom.js";
import { icon } from "./icons.js";

const BARS = 28;
const UNTRANSCRIBED = { processing: "Transcribing…", failed: "No transcript" };

export function drawFile(file) {
  if (file.clip) return drawClip(file.clip);
  if (file.email) return drawEmail(file);
  return file.picture ? drawPicture(file) : drawDocument(file);
}

/** A damaged picture is drawn as any other file. */
function drawPicture(file) {
  const { name, picture } = file;
  const image = element("img", { src: picture, alt: name, onerror: () => figure.replaceWith(drawDocument(file)) });
  const figure = element("div.picture", { role: "group", "aria-label": `File: ${name}` }, element("small", {}, name), image);
  return figure;
}

const drawEmail = ({ name, email }) =>
  element(
    "div.card.file",
    { role: "group", "aria-label": `Email: ${name}` },
    element("span.file-icon", {}, icon("mail")),
    element("div", {}, element("strong", {}, name), element("small", {}, `From ${email.from}`)),
    element("p", {}, email.body),
    email.attached.map((each) => element("p", {}, `Attached: ${each}`)),
  );

const drawDocument = ({ name, caption, download }) =>
  element(
    "div.card.file",
    { role: "group", "aria-label": `File: ${name}` },
    element("span.file-icon", {}, icon("file")),
    element("div", {}, element("strong", {}, name), element("small", {}, caption)),
    download && element("p", {}, element("a", { href: download, download: name }, "Download")),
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
