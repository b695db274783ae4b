// The tabs of the app's conversation, and its Home tab.

import { drawContent } from "./content.js";
import { byId, element, reconcile } from "./dom.js";
import { act } from "./server.js";
import { bot, currentChannel, go, onHomeTab, place, unreadIn, world } from "./store.js";

const TABS = { home: "Home", messages: "Messages" };

const currentTab = () => (onHomeTab() ? "home" : "messages");
const inDm = () => currentChannel()?.kind === "im";

export function drawHome() {
  byId("tabs").hidden = !(world.homeTab && inDm());
  byId("home").hidden = !onHomeTab();
  byId("conversation").classList.toggle("at-home", onHomeTab());
  if (byId("tabs").hidden) return;
  reconcile(byId("tabs"), Object.keys(TABS).map(tabEntry));
  const view = world.homes[place.person];
  reconcile(byId("home"), [view ? [[view.id, view.hash], () => drawView(view)] : ["none", drawNothing]]);
}

function tabEntry(tab) {
  const selected = tab === currentTab();
  const unread = tab === "messages" ? unreadIn(currentChannel(), place.person) : 0;
  const onclick = () => go({ tab, thread: null, awaitingReplyTo: null });
  const attributes = { role: "tab", "aria-label": TABS[tab], "aria-selected": String(selected), onclick };
  const draw = () => element("button", attributes, TABS[tab], unread > 0 && element("span.badge", {}, unread));
  return [[tab, selected, unread], draw];
}

const drawView = ({ id, content, states }) => drawContent(content, { origin: { view: id }, states });
const drawNothing = () => element("p.nothing", {}, `${bot().name} has put nothing here yet.`);

let lastVisit = null;

/** Slack tells an app each time that someone opens one of its tabs. */
export function reportHomeVisit() {
  const visit = world.online && inDm() ? `${place.person} ${currentTab()}` : null;
  if (visit && visit !== lastVisit) act("home", { tab: currentTab() });
  lastVisit = visit;
}
