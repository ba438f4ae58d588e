// Each learner's risk against the share of rows dropped. Cuts are evenly spaced, as on the slider.

import { svg } from "./dom.js";
import { ofInput } from "./row.js";
import { percent } from "./words.js";

const [WIDTH, HEIGHT, TOP, BOTTOM, SIDE] = [760, 340, 10, 310, 52];
const COLOURS = ["#4c6ef5", "#e8890c", "#12a085", "#c2559c", "#7c8794", "#3aa5d9", "#a07a3c", "#d94f4f"];
const MOST_TICKS = 5;

export const colourOf = (learner) => COLOURS[learner % COLOURS.length];

export function ticks(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const step = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((each) => (high - low) / each <= MOST_TICKS);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 2 }, (_, at) => (first + at) * step);
}

export function chart(cuts, cursor) {
  const levels = ticks(cuts.flatMap((cut) => Object.values(cut.risks)));
  const x = (at) => SIDE + ((WIDTH - 2 * SIDE) * at) / Math.max(1, cuts.length - 1);
  const y = (risk) => BOTTOM - ((BOTTOM - TOP) * (risk - levels[0])) / (levels.at(-1) - levels[0]);
  const short = (share) => percent(share).replace(".0%", "%");
  const level = (risk) => [
    svg("line", { x1: SIDE, x2: WIDTH - SIDE, y1: y(risk), y2: y(risk) }),
    svg("text", { x: SIDE - 12, y: y(risk) + 4, "text-anchor": "end" }, short(risk)),
  ];
  const curve = (name, learner) => [
    svg("polyline", { points: cuts.map((cut, at) => [x(at), y(cut.risks[name])]).join(" "), stroke: colourOf(learner) }),
    svg("circle", { cx: x(cursor), cy: y(cuts[cursor].risks[name]), r: 4.5, fill: colourOf(learner) }),
  ];
  const stop = (cut, at) =>
    svg("text", { x: x(at), y: HEIGHT - 8, "text-anchor": "middle", class: at === cursor && "current" }, ofInput(cut.drops));
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "chart", role: "img", "aria-label": "Each learner's risk at each cut" },
    levels.map(level),
    svg("line", { x1: x(cursor), x2: x(cursor), y1: TOP, y2: BOTTOM, class: "cursor" }),
    Object.keys(cuts[0].risks).map(curve),
    cuts.map(stop));
}
