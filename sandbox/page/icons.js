// Line icons on a 20 × 20 grid.

const SVG = "http://www.w3.org/2000/svg";

const PATHS = {
  back: "M12.5 4.5L7 10l5.5 5.5",
  check: "M4.5 10.5l3.5 3.5 7.5-8",
  close: "M5 5l10 10M15 5L5 15",
  compass: "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM13 7l-1.7 4.3L7 13l1.7-4.3z",
  eye: "M2 10s3-5.5 8-5.5 8 5.5 8 5.5-3 5.5-8 5.5S2 10 2 10zM10 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  file: "M11.5 2.5H6a1.5 1.5 0 0 0-1.5 1.5v12A1.5 1.5 0 0 0 6 17.5h8a1.5 1.5 0 0 0 1.5-1.5V6.5zM11.5 2.5v4h4M7.5 10.5h5M7.5 13.5h5",
  hash: "M8.2 3.5l-1.7 13M13.5 3.5l-1.7 13M4 7.5h12.5M3.5 12.5H16",
  headphones: "M3.5 12v-2a6.5 6.5 0 0 1 13 0v2M3.5 11.5h3v5H5A1.5 1.5 0 0 1 3.5 15zM16.5 11.5h-3v5H15a1.5 1.5 0 0 0 1.5-1.5z",
  lock: "M5.5 9h9a1 1 0 0 1 1 1v5.5a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1V10a1 1 0 0 1 1-1zM7 9V6.5a3 3 0 0 1 6 0V9",
  mail: "M4 4.5h12a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1zM3.5 6l6.5 5 6.5-5",
  menu: "M3.5 5.5h13M3.5 10h13M3.5 14.5h13",
  microphone: "M10 2.5A2.5 2.5 0 0 0 7.5 5v4.5a2.5 2.5 0 0 0 5 0V5A2.5 2.5 0 0 0 10 2.5zM4.8 9.5a5.2 5.2 0 0 0 10.4 0M10 14.8v2.7",
  more: "M10 4a.6.6 0 1 0 0 1.2A.6.6 0 0 0 10 4zM10 9.4a.6.6 0 1 0 0 1.2.6.6 0 0 0 0-1.2zM10 14.8a.6.6 0 1 0 0 1.2.6.6 0 0 0 0-1.2z",
  outward: "M6 14l8-8M7 5.5h7.5V13",
  paperclip: "M16 9.5l-6 6a3.7 3.7 0 0 1-5.2-5.2l6.3-6.3a2.5 2.5 0 0 1 3.5 3.5l-6.2 6.2a1.2 1.2 0 0 1-1.7-1.7l5.6-5.6",
  reply: "M4.5 4h11A1.5 1.5 0 0 1 17 5.5v7a1.5 1.5 0 0 1-1.5 1.5H9l-3.5 3v-3h-1A1.5 1.5 0 0 1 3 12.5v-7A1.5 1.5 0 0 1 4.5 4z",
  send: "M10 16V4.5M5 9.5l5-5 5 5",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

export const channelIcon = (channel) => icon(channel.kind === "channel" ? "hash" : "lock");
