// The open channel, and the thread beside it.

import { avatar } from "./avatar.js";
import { Composer } from "./composer.js";
import { byId, element, plural, reconcile } from "./dom.js";
import { drawStartButton } from "./huddle.js";
import { channelIcon } from "./icons.js";
import { drawMessage } from "./message.js";
import { send } from "./server.js";
import { bot, currentChannel, go, liveHuddleIn, messagesIn, place, titleOf, world } from "./store.js";

const composer = new Composer("Message", (text, options) => send(text, options).finally(() => showNewest("messages")));
const replyComposer = new Composer("Reply", (text, options) =>
  send(text, { ...options, thread: place.thread }).finally(() => showNewest("replies")),
);
byId("conversation").append(composer.element);
byId("thread").append(replyComposer.element);
byId("thread-close").onclick = () => go({ thread: null });

export function drawConversation() {
  const channel = currentChannel();
  const messages = channel ? messagesIn(channel) : [];
  if (messages.some(({ thread, user }) => thread && thread === place.awaitingReplyTo && user === world.bot)) {
    return go({ thread: place.awaitingReplyTo, awaitingReplyTo: null });
  }
  const root = messages.find(({ ts }) => ts === place.thread);
  byId("conversation").hidden = !channel;
  byId("thread").hidden = !root;
  if (channel) drawChannel(channel, messages);
  if (root) drawThread(channel, root, repliesTo(root, messages));
}

const repliesTo = (root, messages) => messages.filter(({ thread }) => thread === root.ts);
const factsOf = ({ states, ...facts }) => facts; // An element keeps its own state, and a redraw would take the focus.
const labelOf = (channel) => (channel.kind === "im" ? bot().name : `#${channel.name}`);
const mentionShortcuts = (channel) => (channel.kind === "im" ? [] : [`@${bot().name}`]);

/** A list's scroller is reversed in CSS, so zero is its end, and it stays there as messages arrive. */
export function showNewest(listId) {
  byId(listId).parentElement.scrollTop = 0;
}

let shownChannel, shownThread;

function drawChannel(channel, messages) {
  const key = `${place.person} ${channel.id}`;
  if (key !== shownChannel) showNewest("messages");
  shownChannel = key;
  reconcile(byId("conversation-header"), headerEntries(channel));
  reconcile(byId("conversation-intro"), [[[channel.id, channel.shared], () => element("div", {}, drawIntro(channel))]]);
  const entries = messages
    .filter((message) => !message.thread)
    .map((message) => [message, repliesTo(message, messages)])
    .map(([message, replies]) => [[key, factsOf(message), replies.length], () => drawMessage(message, replies)]);
  reconcile(byId("messages"), entries);
  composer.aim(key, `Message ${labelOf(channel)}`, [...mentionShortcuts(channel), ...world.commands]);
}

function drawThread(channel, root, replies) {
  const key = `${place.person} ${root.ts}`;
  if (key !== shownThread) showNewest("replies");
  shownThread = key;
  byId("thread-place").textContent = root.session?.title ?? labelOf(channel);
  const entry = (message) => [[key, factsOf(message)], () => drawMessage(message, null)];
  const count = plural(replies.length, "reply", "replies");
  const divider = [count, () => element("div.reply-count", {}, count)];
  reconcile(byId("replies"), [entry(root), divider, ...replies.map(entry)]);
  replyComposer.aim(key, "Reply…", mentionShortcuts(channel));
}

function headerEntries(channel) {
  const title = (drawIcon) => [channel.id, () => element("h1", {}, drawIcon(), titleOf(channel))];
  if (channel.kind === "im") return [title(() => avatar(world.bot)), ["tag", () => element("span.tag", {}, "App")]];
  const entries = [title(() => channelIcon(channel)), [channel.members, () => drawMembers(channel.members)]];
  return liveHuddleIn(channel) ? entries : [...entries, ["start", drawStartButton]];
}

function drawMembers(members) {
  const names = members.map((id) => world.users[id].realName).join(", ");
  return element("div.members", { role: "img", "aria-label": names, title: names }, members.map(avatar));
}

function drawIntro(channel) {
  const title = channel.kind === "im" ? `You and ${bot().name}` : `Welcome to #${channel.name}`;
  const prompts = channel.kind === "im" && world.prompts.length > 0 && drawPrompts();
  return [element("strong", {}, title), element("p", {}, audienceOf(channel)), prompts];
}

function drawPrompts() {
  const draw = ({ title, message }) => element("button.button", { onclick: () => send(message) }, title);
  return element("div.actions", { role: "group", "aria-label": "Suggested prompts" }, world.prompts.map(draw));
}

function audienceOf(channel) {
  if (channel.kind === "im") return "Nobody else can see this conversation.";
  if (channel.shared) return "This channel is shared with people from another organisation.";
  if (channel.kind !== "channel") return "This channel is private. Only its members can see it.";
  return `This channel is public. Every full member of ${world.team} can see it.`;
}
