// Plays a step's scripted huddle through the same acts as the huddle's panel, slowly enough to follow.

import { act } from "./server.js";
import { go, personNamed, place, threadCoversChannel } from "./store.js";

const LINE_MS = 1200;

const beat = () => new Promise((resolve) => setTimeout(resolve, LINE_MS));

/** Resolves to null if any part of it fails. The reader may wander off meanwhile, and is left where they are. */
export async function playHuddle({ text, huddle: script }) {
  const stage = { person: place.person, channel: place.channel };
  const started = await act("start-huddle", stage);
  if (!started) return null;
  const huddle = { ...stage, ts: started.ts };
  const showThread = () => place.channel === stage.channel && go({ thread: huddle.ts });

  if (!threadCoversChannel()) showThread();
  if (text && !(await act("send", { ...stage, text, thread: huddle.ts }))) return null;
  for (const [name, words] of script) {
    await beat();
    if (!(await act("speak", { ...huddle, person: personNamed(name), text: words }))) return null;
  }
  await beat();
  showThread();
  return act("end-huddle", huddle);
}
