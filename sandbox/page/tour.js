// The suggested steps, each a click away.

import { avatar } from "./avatar.js";
import { showNewest } from "./conversation.js";
import { byId, element, reconcile } from "./dom.js";
import { icon } from "./icons.js";
import { send } from "./server.js";
import { go, place, stageOf, tourCoversPage, world } from "./store.js";

byId("tour-toggle").onclick = () => go({ tourOpen: !place.tourOpen });
byId("tour-close").onclick = () => go({ tourOpen: false });

export function drawTour() {
  byId("tour-toggle").hidden = world.tour.length === 0;
  byId("tour-toggle").ariaExpanded = place.tourOpen;
  byId("tour").hidden = world.tour.length === 0 || !place.tourOpen;
  byId("tour-progress").textContent = `${place.stepsDone.length} of ${world.tour.length}`;
  const next = world.tour.findIndex((_, index) => !place.stepsDone.includes(index));
  const entries = world.tour.map((step, index) => {
    const status = place.stepsDone.includes(index) ? "done" : index === next ? "next" : "later";
    return [[index, step, status], () => drawStep(step, index, status)];
  });
  reconcile(byId("steps"), entries);
}

function drawStep(step, index, status) {
  const { person } = stageOf(step);
  const where = step.channel === "dm" ? "a DM" : `#${step.channel}`;
  const button = element(
    "button.step",
    { "aria-label": step.title, title: step.text, "data-status": status, onclick: () => take(step, index) },
    element("span.step-number", {}, status === "done" ? icon("check") : index + 1),
    element("strong", {}, step.title),
    element("span.step-note", {}, step.note),
    element("small", {}, avatar(person), `${world.users[person].realName.split(" ")[0]} in ${where}`),
  );
  return element("li", {}, button);
}

async function take(step, index) {
  go({ ...stageOf(step), thread: null, awaitingReplyTo: null, tourOpen: !tourCoversPage() });
  showNewest("messages");
  if (step.text && !(await send(step.text))) return;
  go({ stepsDone: [...new Set([...place.stepsDone, index])] });
  document.querySelector(".step[data-status=next]")?.scrollIntoView({ block: "nearest" });
}
