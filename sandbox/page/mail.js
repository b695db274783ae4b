// The mail that the app has sent, newest first.

import { byId, element, reconcile } from "./dom.js";
import { MAIL, place, world } from "./store.js";

export function drawMail() {
  byId("mail").hidden = place.channel !== MAIL;
  const letters = world.mail.map((mail, index) => [[index, mail], () => drawLetter(mail)]).reverse();
  reconcile(byId("letters"), letters.length ? letters : [["none", drawNone]]);
}

const drawNone = () => element("p.no-mail", {}, "No mail yet. Whatever the app sends is caught and shown here.");

function drawLetter({ subject, headers, body }) {
  return element(
    "article.letter",
    { "aria-label": subject },
    element("h2", {}, subject),
    element("dl", {}, headers.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])),
    element("p", {}, body.trimEnd()),
  );
}
