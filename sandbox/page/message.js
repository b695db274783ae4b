// Draws one message.

import { avatar } from "./avatar.js";
import { drawContent } from "./content.js";
import { element, plural } from "./dom.js";
import { withEmoji } from "./emoji.js";
import { icon } from "./icons.js";
import { go, world } from "./store.js";

/** `replies` is null inside the thread pane, where a message offers no thread of its own. */
export function drawMessage(message, replies) {
  const author = world.users[message.user];
  const openThread = () => go({ thread: message.ts });
  return element(
    message.visibleTo ? "article.message.ephemeral" : "article.message",
    { "aria-label": `Message from ${author.realName}`, "data-ts": message.ts },
    message.visibleTo && element("div.only-you", {}, icon("eye"), "Only visible to you"),
    avatar(author.id),
    element(
      "div.message-body",
      {},
      element(
        "header",
        {},
        element("strong", {}, author.realName),
        author.bot && element("span.tag", {}, "App"),
        element("time", {}, timeOf(message)),
        message.edits > 0 && element("span.edited", {}, "(edited)"),
      ),
      drawContent(message.content, { channel: message.channel, ts: message.ts }),
      message.reactions.length > 0 && element("div.reactions", {}, message.reactions.map(drawReaction)),
      replies?.length > 0 && drawThreadSummary(replies, openThread),
    ),
    replies !== null &&
      !message.visibleTo &&
      element("button.icon-button.reply", { "aria-label": "Reply in thread", onclick: openThread }, icon("reply")),
  );
}

const timeOf = (message) =>
  new Date(message.ts * 1000).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });

const drawReaction = (name) =>
  element("span.reaction", { role: "img", "aria-label": `Reaction: ${name}` }, `${withEmoji(`:${name}:`)} 1`);

function drawThreadSummary(replies, onclick) {
  const authors = [...new Set(replies.map((reply) => reply.user))];
  return element("button.thread-summary", { onclick }, authors.map(avatar), plural(replies.length, "reply", "replies"));
}
