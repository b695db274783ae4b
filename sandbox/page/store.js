// All that the page knows: the server's picture of the workspace, and where the reader is in it.

export const MAIL = "mail";

/** The latest picture from the server. */
export let world = null;

/** The reader's own state, which outlasts a reload. `seen` has the last ts read, by person and channel. */
export let place = JSON.parse(sessionStorage.getItem("place"));

let redraw = () => {};

export function onChange(listener) {
  redraw = listener;
}

export function receive(picture) {
  world = picture;
  if (place?.instance !== world.instance) place = startingPlace();
  go({});
}

export function go(changes) {
  Object.assign(place, changes);
  if (!world.cast.includes(place.person)) place.person = world.cast[0];
  if (place.channel !== MAIL && !channelsOf(place.person).includes(currentChannel())) {
    Object.assign(place, { channel: dmOf(place.person).id, thread: null });
  }
  markSeen();
  sessionStorage.setItem("place", JSON.stringify(place));
  redraw();
}

export const bot = () => world.users[world.bot];
export const currentChannel = () => world.channels.find((channel) => channel.id === place.channel);
export const onHomeTab = () => world.homeTab && place.tab === "home" && currentChannel()?.kind === "im";
export const channelsOf = (person) => world.channels.filter((channel) => channel.members.includes(person));
export const dmOf = (person) => channelsOf(person).find((channel) => channel.kind === "im");
export const firstName = (id) => world.users[id].realName.split(" ")[0];
export const personNamed = (name) => Object.values(world.users).find((user) => user.name === name)?.id;
export const liveHuddleIn = (channel) => channel.messages.find(({ huddle }) => huddle && !huddle.ended);
export const titleOf = (channel) => (channel.kind === "im" ? bot().name : channel.name);

export const messagesIn = (channel, person = place.person) =>
  channel.messages.filter((message) => !message.visibleTo || message.visibleTo === person);

export function unreadIn(channel, person) {
  const lastSeen = place.seen[`${person} ${channel.id}`] ?? (channel.kind === "im" ? "" : place.arrivedAt);
  return messagesIn(channel, person).filter((message) => message.user !== person && message.ts > lastSeen).length;
}

/** The person, channel and tab that a step of the tour names. */
export function stageOf(step) {
  const person = world.cast.find((id) => world.users[id].name === step.person) ?? world.cast[0];
  const channel = world.channels.find(({ name }) => name === step.channel) ?? dmOf(person);
  return { person, channel: channel.id, tab: step.home ? "home" : "messages" };
}

function startingPlace() {
  const history = world.channels.flatMap((channel) => channel.messages.map((message) => message.ts));
  return {
    ...stageOf(world.tour[0] ?? { channel: "general" }),
    instance: world.instance,
    arrivedAt: history.sort().at(-1) ?? "",
    thread: null,
    awaitingReplyTo: null,
    seen: {},
    mailSeen: 0,
    step: null,
    stepsDone: [],
    tourOpen: !tourCoversPage(),
    sidebarOpen: false,
  };
}

export const tourCoversPage = () => matchMedia("(max-width: 860px)").matches;
export const threadCoversChannel = () => matchMedia("(max-width: 1180px)").matches;

function markSeen() {
  if (place.channel === MAIL) place.mailSeen = world.mail.length;
  else if (!onHomeTab()) {
    place.seen[`${place.person} ${place.channel}`] = currentChannel().messages.at(-1)?.ts ?? "";
  }
}
