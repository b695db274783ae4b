// The person switcher and the sidebar.

import { avatar } from "./avatar.js";
import { byId, element, reconcile } from "./dom.js";
import { channelIcon, icon } from "./icons.js";
import { MAIL, channelsOf, dmOf, go, liveHuddleIn, place, titleOf, unreadIn, world } from "./store.js";

byId("sidebar-toggle").onclick = () => go({ sidebarOpen: !place.sidebarOpen });

export function drawNavigation() {
  byId("team").textContent = world.team;
  byId("sidebar").classList.toggle("open", place.sidebarOpen);
  byId("sidebar-toggle").ariaExpanded = place.sidebarOpen;
  reconcile(byId("people"), world.cast.map(personEntry));
  reconcile(byId("sidebar"), [
    headingEntry("Channels"),
    ...channelsOf(place.person).filter(({ kind }) => kind !== "im").map(channelEntry),
    headingEntry("Direct messages"),
    dmEntry(dmOf(place.person)),
    headingEntry("Sandbox"),
    linkEntry(MAIL, "Caught mail", () => icon("mail"), world.mail.length - place.mailSeen),
  ]);
}

function personEntry(id) {
  const { realName, role } = world.users[id];
  const chosen = id === place.person;
  const unread = unreadIn(dmOf(id), id);
  const label = `${realName}, ${role}`;
  const onclick = () => go({ person: id, awaitingReplyTo: null });
  const draw = () =>
    element(
      "button.person",
      { "aria-label": label, title: label, "aria-pressed": String(chosen), onclick },
      avatar(id),
      element("span.person-text", {}, element("strong", {}, realName.split(" ")[0]), element("small", {}, role)),
      drawBadge(unread),
    );
  return [[id, label, chosen, unread], draw];
}

const headingEntry = (text) => [text, () => element("h2", {}, text)];

const channelEntry = (channel) =>
  linkEntry(channel.id, titleOf(channel), () => channelIcon(channel), unreadIn(channel, place.person), {
    note: liveHuddleIn(channel) ? "huddle" : channel.shared && "shared",
  });

const dmEntry = (dm) =>
  linkEntry(dm.id, titleOf(dm), () => avatar(world.bot), unreadIn(dm, place.person), {
    note: !world.online && "offline",
  });

function linkEntry(id, title, drawIcon, unread, { note = false } = {}) {
  const current = id === place.channel;
  const onclick = () => go({ channel: id, thread: null, awaitingReplyTo: null, sidebarOpen: false });
  const draw = () =>
    element(
      unread ? "button.unread" : "button",
      { "aria-label": title, "aria-current": current && "page", onclick },
      drawIcon(),
      element("span.title", {}, title),
      note && element("small", {}, note),
      drawBadge(unread),
    );
  return [[id, title, current, unread, note], draw];
}

const drawBadge = (count) => count > 0 && element("span.badge", { title: `${count} unread` }, count);
