// A huddle as its root message shows it.

import { avatar } from "./avatar.js";
import { clock, element } from "./dom.js";
import { firstName } from "./store.js";

const NAMES = new Intl.ListFormat("en-GB");

export function drawHuddleCard({ ended, people, lines }) {
  const verb = people.length > 1 ? (ended ? "were" : "are") : ended ? "was" : "is";
  return element(
    "div.card.huddle-card",
    {},
    element("p", {}, people.map(avatar), element("span", {}, `${NAMES.format(people.map(firstName))} ${verb} here`)),
    ended &&
      lines.length > 0 &&
      element("details", {}, element("summary", {}, "Transcript"), element("div.transcript", {}, lines.map(drawLine))),
  );
}

export const drawLine = ({ user, seconds, text }) =>
  element(
    "p.line",
    {},
    element("time", {}, clock(seconds)),
    element("span", {}, element("strong", {}, `${firstName(user)}: `), text),
  );
