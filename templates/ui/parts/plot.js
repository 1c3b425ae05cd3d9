// Small plots of a VM's last minutes.
/** @import {View} from "../core/dom.js" */
/** @import {Summary, Usage} from "../core/protocol.js" */
import { h } from "../core/dom.js";
import { bytes, counted, percent } from "../core/format.js";
import { HISTORY_MS, usage } from "../core/live.js";

const WIDTH = 300;
const HEIGHT = 60;
const LEAST_SPAN_MS = 30 * 1000;
// So that a few bytes do not fill the plot.
const LEAST_TRAFFIC = 256;

/**
 * @typedef {Usage & {time: number}} Sample
 * @typedef {{title: string, now: string, scale: string, top: number, series: (keyof Usage)[]}} Plot
 */

/** @type {(samples: Sample[], name: keyof Usage, top: number) => View[]} */
function curve(samples, name, top) {
  const end = samples.at(-1)?.time ?? 0;
  const span = Math.min(Math.max(end - (samples[0]?.time ?? 0), LEAST_SPAN_MS), HISTORY_MS);
  const points = samples.map((sample) => {
    const x = WIDTH * (1 - (end - sample.time) / span);
    const y = HEIGHT - 1 - (HEIGHT - 2) * Math.min((sample[name] ?? 0) / top, 1);
    return [x.toFixed(1), y.toFixed(1)];
  });
  if (points.length < 2) return [];
  const line = `M${points.join("L")}`;
  return [h(`path.area.${name}`, { d: `${line}V${HEIGHT}H${points[0]?.[0]}Z` }), h(`path.line.${name}`, { d: line })];
}

/** @type {(samples: Sample[], plot: Plot) => View} */
function plotView(samples, { title, now, scale, top, series }) {
  const drawing = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": `${title} over the last minutes` };
  const caption = h("figcaption", {}, h("span.muted", {}, title), h("strong", {}, now), h("span.muted", {}, scale));
  return h("figure.card.plot", {}, caption, h("svg", drawing, series.map((name) => curve(samples, name, top))));
}

/** @type {(summary: Summary) => View} */
export function plots(summary) {
  const samples = usage.get(summary.project.id) ?? [];
  const { cpu = null, sent = null, received = null, memory = summary.memory_used } = samples.at(-1) ?? {};
  const cpus = summary.cpus ?? 1;
  const allotted = summary.memory ?? memory;
  const peak = Math.max(...samples.map((sample) => Math.max(sample.sent ?? 0, sample.received ?? 0)), 0);
  const traffic = sent === null || received === null ? "–" : `↓ ${bytes(received)}/s  ↑ ${bytes(sent)}/s`;
  /** @type {Plot[]} */
  const all = [
    { title: "CPU", now: cpu === null ? "–" : percent(cpu), scale: `of a core; it has ${counted(cpus, "CPU")}`, top: cpus, series: ["cpu"] },
    { title: "Memory", now: bytes(memory), scale: `of ${bytes(allotted)}`, top: allotted, series: ["memory"] },
    { title: "Traffic", now: traffic, scale: `peak ${bytes(peak)}/s`, top: Math.max(peak, LEAST_TRAFFIC), series: ["received", "sent"] },
  ];
  return h("div.plots", {}, all.map((plot) => plotView(samples, plot)));
}
