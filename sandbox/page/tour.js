// The suggested steps, each a click away.

import { avatar } from "./avatar.js";
import { showNewest } from "./conversation.js";
import { byId, element, reconcile } from "./dom.js";
import { playHuddle } from "./huddle-script.js";
import { icon } from "./icons.js";
import { send } from "./server.js";
import { firstName, go, place, stageOf, tourCoversPage, world } from "./store.js";

byId("tour-toggle").onclick = () => go({ tourOpen: !place.tourOpen });
byId("tour-close").onclick = () => go({ tourOpen: false });

export function drawTour() {
  byId("tour-toggle").hidden = world.tour.length === 0;
  byId("tour-toggle").ariaExpanded = place.tourOpen;
  byId("tour").hidden = world.tour.length === 0 || !place.tourOpen;
  // A narrow window has no room for the tour beside the conversation, so the note gets a line of its own.
  byId("tour-hint").textContent = world.tour[place.step]?.note ?? "";
  byId("tour-progress").textContent = `${place.stepsDone.length} of ${world.tour.length}`;
  const next = world.tour.findIndex((_, index) => !place.stepsDone.includes(index));
  const entries = world.tour.map((step, index) => {
    const status = place.stepsDone.includes(index) ? "done" : index === next ? "next" : "later";
    // The step just taken stays in front, as its note says what to press and what to notice.
    const current = index === (place.step ?? next);
    return [[index, step, status, current], () => drawStep(step, index, status, current)];
  });
  reconcile(byId("steps"), entries);
}

function drawStep(step, index, status, current) {
  const { person } = stageOf(step);
  const where = step.home ? "the Home tab" : step.channel === "dm" ? "a DM" : `#${step.channel}`;
  const button = element(
    "button.step",
    {
      "aria-label": step.title,
      "aria-current": current && "step",
      "data-status": status,
      title: step.text,
      onclick: () => take(step, index),
    },
    element("span.step-number", {}, status === "done" ? icon("check") : index + 1),
    element("strong", {}, step.title),
    current && element("small", {}, avatar(person), `${firstName(person)} in ${where}`),
    current && element("span.step-note", {}, step.note),
  );
  return element("li", {}, button);
}

const playing = new Set();

async function take(step, index) {
  if (playing.has(index)) return;
  go({ ...stageOf(step), step: index, thread: null, awaitingReplyTo: null, tourOpen: !tourCoversPage() });
  showNewest("messages");
  playing.add(index);
  const played = await play(step);
  playing.delete(index);
  if (!played) return;
  go({ stepsDone: [...new Set([...place.stepsDone, index])] });
  document.querySelector(".step[data-status=next]")?.scrollIntoView({ block: "nearest" });
}

function play(step) {
  if (step.huddle.length > 0) return playHuddle(step);
  return !step.text || send(step.text);
}
