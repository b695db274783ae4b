// The huddle that is going on in the open channel. Typing a line stands in for speaking it.

import { avatar } from "./avatar.js";
import { byId, element, reconcile } from "./dom.js";
import { drawLine } from "./huddle-card.js";
import { icon } from "./icons.js";
import { act } from "./server.js";
import { currentChannel, firstName, go, liveHuddleIn, place, threadCoversChannel, world } from "./store.js";

const words = byId("huddle-words");
const inHuddle = () => ({ channel: place.channel, ts: liveHuddleIn(currentChannel()).ts });

byId("huddle-join").onclick = () => act("join-huddle", inHuddle());
byId("huddle-thread").onclick = () => go({ thread: inHuddle().ts });

byId("huddle-end").onclick = () => {
  go({ thread: inHuddle().ts });
  act("end-huddle", inHuddle());
};

byId("huddle-speak").onsubmit = async (event) => {
  event.preventDefault();
  const text = words.value.trim();
  words.value = "";
  if (text && !(await act("speak", { ...inHuddle(), text }))) words.value ||= text;
};

export const drawStartButton = () =>
  element("button.button.start-huddle", { onclick: start }, icon("headphones"), "Start huddle");

async function start() {
  const started = await act("start-huddle", { channel: place.channel });
  if (started && !threadCoversChannel()) go({ thread: started.ts });
}

export function drawHuddle() {
  const root = currentChannel() && liveHuddleIn(currentChannel());
  byId("huddle").hidden = !root;
  if (!root) return;
  const { people, lines } = root.huddle;
  const joined = people.includes(place.person);
  byId("huddle-join").hidden = joined;
  byId("huddle-speak").hidden = byId("huddle-end").hidden = !joined;
  byId("huddle-join").textContent = `Join as ${firstName(place.person)}`;
  words.placeholder = `Speak as ${firstName(place.person)}…`;
  byId("huddle-people").ariaLabel = people.map((id) => world.users[id].realName).join(", ");
  reconcile(byId("huddle-people"), people.map((id) => [id, () => avatar(id)]));
  reconcile(byId("huddle-lines"), lines.map((line, index) => [[root.ts, index], () => drawLine(line)]));
}
