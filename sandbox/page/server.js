// Everything that passes between the page and the sandbox.

import { byId } from "./dom.js";
import { go, place, receive } from "./store.js";

const RECONNECT_MS = 1000;
const TOAST_MS = 5000;
const STOPPED = "The sandbox has stopped.";

export function listen() {
  const socket = new WebSocket(`ws://${location.host}/live`);
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => {
    toast(STOPPED);
    setTimeout(listen, RECONNECT_MS);
  };
}

let entering = Promise.resolve();

/** Do something as the current person, once all that they typed has arrived. If it fails, say why and return null. */
export function act(name, details = {}) {
  const body = JSON.stringify({ person: place.person, ...details });
  return entering.then(() => post(name, body));
}

/** For typing and choosing, which no later act may overtake. */
export const actInOrder = (name, details) => (entering = act(name, details));

async function post(name, body) {
  const result = await fetch(`/act/${name}`, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ problem: STOPPED }));
  if (!result.problem) return result;
  toast(result.problem);
  return null;
}

/** Send a message, a slash command or a voice clip to the current channel. */
export async function send(text, { thread = null, asClip = false, files = [] } = {}) {
  const result = await act(asClip ? "clip" : "send", { channel: place.channel, text, thread, files });
  if (result?.ts && !thread) go({ awaitingReplyTo: result.ts });
  return result;
}

let toastTimer;

export function toast(text) {
  const notice = byId("toast");
  notice.textContent = text;
  notice.togglePopover(false); // Shown afresh, it goes above a modal that has opened since.
  notice.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => notice.togglePopover(false), TOAST_MS);
}
