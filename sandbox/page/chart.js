// Draws a `data_visualization` block. Its words are HTML, so that they keep their size on a narrow screen.

import { element } from "./dom.js";

const COLOURS = ["#0f766e", "#e08a1e", "#1d5fc2", "#c22f48", "#7c4dbe", "#6a9a23", "#2aa7c9", "#d667ad", "#8a5a33", "#5f6b7c", "#c4b000", "#17202e"];
const MOST_LEVEL_LABELS = 6;
const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 15 });

export function drawChart(chart) {
  const parts = chart.form === "pie" ? drawPie(chart) : drawPlot(chart);
  return element("figure.chart", { "aria-label": chart.text }, element("figcaption", {}, chart.text), parts);
}

function drawPie({ labels, series: [{ values }] }) {
  const total = values.reduce((sum, value) => sum + value);
  let reached = 0;
  const slices = values.map((value, index) => `${COLOURS[index]} 0 ${(reached += value / total)}turn`);
  const pie = element("div.pie");
  pie.style.background = `conic-gradient(${slices})`;
  const share = (value) => `${figure(value)} (${Math.round((100 * value) / total)}%)`;
  return [pie, drawLegend(labels.map((label, index) => `${label}: ${share(values[index])}`))];
}

function drawPlot({ form, labels, series }) {
  const ticks = ticksFor(series.flatMap(({ values }) => values));
  const y = (value) => (100 * (ticks[0] - value)) / (ticks[0] - ticks.at(-1));
  const band = 100 / labels.length;

  function drawBars({ name, values }, place) {
    const width = (0.7 * band) / series.length;
    return values.map((value, index) => {
      const box = { x: (index + 0.15) * band + place * width, y: y(Math.max(value, 0)), width, height: Math.abs(y(value) - y(0)) };
      return shape("rect", { ...box, fill: COLOURS[place] }, shape("title", {}, `${name}, ${labels[index]}: ${figure(value)}`));
    });
  }

  function drawLine({ values }, place) {
    const points = values.map((value, index) => [(index + 0.5) * band, y(value)]);
    const outline = [[band / 2, y(0)], ...points, [100 - band / 2, y(0)]];
    return [
      ...(form === "area" ? [shape("polygon", { points: outline, fill: COLOURS[place], opacity: 0.25 })] : []),
      shape("polyline", { points, stroke: COLOURS[place] }),
      shape("path", { d: points.map((point) => `M${point}h0`).join(""), stroke: COLOURS[place] }),
    ];
  }

  const grid = ticks.map((tick) => shape("line", { x2: 100, y1: y(tick), y2: y(tick) }));
  const marks = series.flatMap(form === "bar" ? drawBars : drawLine);
  const spans = (texts) => texts.map((text) => element("span", {}, text));
  const plot = element(
    "div.plot",
    {},
    element("div.ticks", {}, spans(ticks.map((tick) => tick.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 })))),
    shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...grid, ...marks),
    element(labels.length > MOST_LEVEL_LABELS ? "div.categories.upright" : "div.categories", {}, spans(labels)),
  );
  return [plot, drawLegend(series.map(({ name }) => name))];
}

/** Round values from the top of the axis to its bottom, with zero among them. */
function ticksFor(values) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = (high - low || 4) / 4;
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const [bottom, top] = [Math.floor(low / step), Math.ceil(high / step) || Number(low === 0)];
  return Array.from({ length: top - bottom + 1 }, (_, index) => (top - index) * step);
}

function drawLegend(names) {
  const entries = names.map((name, index) => {
    const entry = element("span", {}, name);
    entry.style.setProperty("--colour", COLOURS[index]);
    return entry;
  });
  return element("div.legend", {}, entries);
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
