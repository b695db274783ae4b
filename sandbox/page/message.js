// Draws one message.

import { avatar } from "./avatar.js";
import { drawContent } from "./content.js";
import { element, plural } from "./dom.js";
import { withEmoji } from "./emoji.js";
import { drawFile } from "./file.js";
import { drawHuddleCard } from "./huddle-card.js";
import { icon } from "./icons.js";
import { openMenu } from "./menu.js";
import { act } from "./server.js";
import { go, place, world } from "./store.js";

/** `replies` is null inside the thread pane, where a message offers no thread of its own. */
export function drawMessage(message, replies) {
  const { huddle } = message;
  const author = world.users[message.user];
  const holder = { origin: { channel: message.channel, ts: message.ts }, states: message.states[place.person] };
  const openThread = () => go({ thread: message.ts });
  return element(
    message.visibleTo ? "article.message.ephemeral" : "article.message",
    { "aria-label": huddle ? "Huddle" : `Message from ${author.realName}`, "data-ts": message.ts },
    message.visibleTo && element("div.only-you", {}, icon("eye"), "Only visible to you"),
    huddle ? element("span.avatar.huddle-mark", {}, icon("headphones")) : avatar(author.id),
    element(
      "div.message-body",
      {},
      element(
        "header",
        {},
        huddle ? drawHuddleTitle(huddle) : drawAuthor(author),
        element("time", {}, timeOf(message)),
        message.edits > 0 && element("span.edited", {}, "(edited)"),
      ),
      huddle ? drawHuddleCard(huddle) : drawContent(message.content, holder),
      message.files.map(drawFile),
      message.reactions.length > 0 && element("div.reactions", {}, message.reactions.map(drawReaction)),
      message.session?.status === "processing" && drawWorking(holder.origin),
      replies?.length > 0 && drawThreadSummary(replies, openThread),
    ),
    !message.visibleTo && drawTools(message, replies && openThread),
  );
}

const drawAuthor = ({ realName, bot }) => [element("strong", {}, realName), bot && element("span.tag", {}, "App")];

const drawHuddleTitle = ({ ended }) =>
  ended ? element("strong", {}, "Huddle ended") : [element("strong", {}, "Huddle"), element("span.tag.live", {}, "Live")];

function drawTools(message, openThread) {
  const tool = (label, name, onclick) =>
    element("button.icon-button", { "aria-label": label, title: label, onclick }, icon(name));
  const hasShortcuts = world.shortcuts.length > 0 && !message.huddle;
  return element(
    "div.tools",
    {},
    openThread && tool("Reply in thread", "reply", openThread),
    hasShortcuts && tool("More actions", "more", (event) => openShortcuts(message, event.currentTarget)),
  );
}

function openShortcuts({ channel, ts }, opener) {
  const items = world.shortcuts.map(({ name, description }) => ({
    label: name,
    description,
    picture: avatar(world.bot),
    onChoose: () => act("shortcut", { channel, ts, name }),
  }));
  openMenu(opener, "Message shortcuts", items);
}

const drawWorking = (origin) =>
  element(
    "div.working",
    { role: "status" },
    avatar(world.bot),
    "Working…",
    world.stoppable && element("button.button", { onclick: () => act("stop", origin) }, "Stop"),
  );

const timeOf = (message) =>
  new Date(message.ts * 1000).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });

const drawReaction = ({ name, count }) =>
  element("span.reaction", { role: "img", "aria-label": `Reaction: ${name}` }, `${withEmoji(`:${name}:`)} ${count}`);

function drawThreadSummary(replies, onclick) {
  const authors = [...new Set(replies.map((reply) => reply.user))];
  return element("button.thread-summary", { onclick }, authors.map(avatar), plural(replies.length, "reply", "replies"));
}
