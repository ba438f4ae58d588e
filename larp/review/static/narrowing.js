// The spot check's interval against the number of answers.

import { ticks } from "./chart.js";
import { svg } from "./dom.js";
import { percent } from "./words.js";

const [WIDTH, HEIGHT, TOP, BOTTOM, LEFT, RIGHT] = [280, 190, 8, 166, 40, 272];

export function narrowing(intervals, first, last) {
  const levels = ticks([0, ...intervals.map((each) => each.high)]).filter((share) => share <= 1);
  const x = (checked) => LEFT + ((RIGHT - LEFT) * (checked - first)) / Math.max(1, last - first);
  const y = (share) => BOTTOM - ((BOTTOM - TOP) * share) / levels.at(-1);
  const points = (name) => intervals.map((each) => [x(each.checked), y(each[name])]);
  const level = (share) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(share), y2: y(share) }),
    svg("text", { x: LEFT - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share, levels[1] < 0.01 ? 1 : 0)),
  ];
  const [cx, cy] = points("mean").at(-1);
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "chart narrowing", role: "img", "aria-label": "The 95% interval as the answers came in" },
    levels.map(level),
    svg("polygon", { points: [...points("high"), ...points("low").reverse()].join(" ") }),
    svg("polyline", { points: points("mean").join(" ") }),
    svg("circle", { cx, cy, r: 4 }),
    svg("text", { x: LEFT, y: HEIGHT - 6 }, `${first}`),
    svg("text", { x: RIGHT, y: HEIGHT - 6, "text-anchor": "end" }, `${last} answers`));
}
