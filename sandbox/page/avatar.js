// A person's picture: their initials on a colour of their own.

import { element } from "./dom.js";
import { world } from "./store.js";

const COLOURS = ["#475569", "#0f766e", "#7c3aed", "#be3f5f", "#2563eb", "#b45309", "#15803d"];

export function avatar(id) {
  if (id === world.bot) return element("img.avatar", { src: "icon.svg", alt: "" });
  const initials = world.users[id].realName.split(" ", 2).map((word) => word[0]);
  const picture = element("span.avatar", { "aria-hidden": "true" }, initials.join(""));
  picture.style.background = COLOURS[Object.keys(world.users).indexOf(id) % COLOURS.length];
  return picture;
}
