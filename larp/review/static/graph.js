// The graph view: steer the training weights a cluster at a time.

import { about, post } from "./api.js";
import { closeUp, study } from "./closeup.js";
import { button, inTurn } from "./commands.js";
import { decide } from "./decisions.js";
import { h, put } from "./dom.js";
import { drawing } from "./drawing.js";
import { Members } from "./members.js";
import { hasPictures } from "./row.js";
import { commas, counted } from "./words.js";
import { magnify } from "./zoom.js";

const members = new Members();
const [head, stage, heading, shelf, bar] = ["div.toolbar", "div.stage", "div.toolbar", "div.shelf", "footer.bar"].map((each) => h(each));
let [graph, zoom, isLookingCloser] = [null, [], false];
let drawnRelease;

const onRows = (change) => async () => (await change(), drawMembers());
const act = (kind) => () => settle(kind);
const good = { key: "k", label: "Good", help: "Mark good, and keep", run: act("keep") };
const bad = { key: "d", label: "Bad", help: "Mark bad, and drop", run: act("drop") };
const relabel = { key: "r", label: "Relabel…", help: "Choose another label", run: act("relabel") };
const promote = { key: "p", label: "Promote", help: "Promote to validation", run: act("promote") };
const raise = { key: "+", also: "=", label: "Raise", help: "Raise a validation weight", repeats: true, run: act("raise") };
const lower = { key: "-", shown: "−", label: "Lower", help: "Lower a validation weight", repeats: true, run: act("lower") };
const withdraw = { key: "x", label: "Withdraw", help: "Withdraw all that was said of a row", run: act("withdraw") };
const solve = { key: "s", label: "Solve again", run: () => fetchGraph([], true) };
const split = { key: "i", label: "Split", help: "Split the open cluster", run: zoomIn };
const unsplit = { key: "o", label: "Back out", help: "Back out of a split", run: () => zoom.length && fetchGraph(zoom.slice(0, -1)) };
const closer = { key: "Enter", shown: "↵", label: "Look closer", help: "Look closer at a row, or back at the graph", run: toggleCloseUp };
const all = { key: "a", label: "Select all", help: "Select all the rows shown, or none", run: onRows(() => members.toggleAll()) };
const enlarge = { key: "m", label: "Magnify the image", run: () => members.rows.length && magnify(members.rows[members.cursor]) };
const across = () => getComputedStyle(shelf.firstChild).gridTemplateColumns.split(" ").length;
const moves = [["Left", "←", -1, 0], ["Right", "→", 1, 0], ["Up", "↑", 0, -1], ["Down", "↓", 0, 1]].map(([name, shown, x, y]) =>
  ({ key: `Arrow${name}`, shown, label: `Move ${name.toLowerCase()}`, run: onRows(() => members.move(x + y * across())) }));

export default {
  title: "Graph",
  element: h("div.graph", h("div.pane", head, stage), h("aside", heading, shelf, bar)),
  commands: [
    good, bad, relabel, promote, raise, lower, withdraw, solve, split, unsplit, closer, all, ...(hasPictures ? [enlarge] : []),
    { key: " ", shown: "space", label: "Select a row", run: onRows(() => members.toggle()) },
    { key: ".", also: "]", label: "Next cluster", run: () => openNext(1) },
    { key: ",", also: "[", label: "Previous cluster", run: () => openNext(-1) },
    ...moves,
  ],
  show: () => fetchGraph(drawnRelease === about.release ? zoom : []),
  redraw: markStale,
  carryOver,
  undone: markStale,
};

async function solveFor(wanted, again) {
  put(head, h("p.quiet", "Solving…"));
  try {
    [graph, zoom] = [await post("graph", { zoom: wanted, solve: again }), wanted];
    drawnRelease = about.release;
  } finally {
    drawHead();
  }
}

async function carryOver() {
  await members.carryOver();
  await solveFor([], false);
  if (!isLookingCloser) drawGraph();
  await drawMembers();
}

async function fetchGraph(wanted, again = false) {
  if (drawnRelease !== about.release) members.rows = [];
  await solveFor(wanted, again);
  const moved = again && ["lost", "gained"].find((side) => graph.changes[side]);
  if (moved) return open({ side: moved });
  const harm = graph.training.map((cluster) => cluster.harmful);
  await open({ side: "training", cluster: harm.indexOf(Math.max(...harm)) });
}

async function open(place) {
  await members.open(zoom, place);
  isLookingCloser = false;
  drawGraph();
  shelf.scrollTop = 0;
  await drawMembers();
}

function openNext(step) {
  const places = ["validation", "training"].flatMap((side) => graph[side].map((_, cluster) => ({ side, cluster })));
  const at = places.findIndex(({ side, cluster }) => side === members.place.side && cluster === members.place.cluster);
  return open(places.at((at + step) % places.length));
}

function zoomIn() {
  return "cluster" in members.place && fetchGraph([...zoom, members.place]);
}

async function settle(kind) {
  if (!(await decide(kind, members.targets))) return;
  const staysPut = ["raise", "lower", "withdraw"].includes(kind);
  if (!staysPut && !members.selected.size) await members.move(1);
  if (!staysPut) members.selected.clear();
  await markStale();
}

function markStale() {
  graph.is_stale = true;
  drawHead();
  return drawMembers();
}

function toggleCloseUp() {
  isLookingCloser = !isLookingCloser;
  if (!isLookingCloser) drawGraph();
  return drawMembers();
}

function drawGraph() {
  put(stage, drawing(graph, members.place, (place) => inTurn(() => open(place))));
  stage.querySelector(".current")?.scrollIntoView({ block: "nearest" });
}

function drawHead() {
  put(head,
    h("p.news", graph && news(graph)),
    zoom.length > 0 && button(unsplit),
    button(solve, { kind: graph?.is_stale ? "primary" : "plain" }));
}

function news({ changes, is_first }) {
  if (is_first && !changes.gained && !changes.lost) return `These are the weights of version ${about.version}. A row counts as far as it helps the validation rows.`;
  const link = (side) => button({ label: `${counted(changes[side], "row")} ${side}`, run: () => open({ side }) }, { kind: "link", disabled: !changes[side] });
  return [is_first ? `Since version ${about.version}, ` : "In the last solve, ", link("gained"), " weight and ", link("lost"), " some."];
}

async function drawMembers() {
  const { place, rows, total, selected } = members;
  const order = { validation: "heaviest", training: "most harmful", gained: "largest gain", lost: "largest loss" }[place.side];
  put(heading,
    h("p.news", h("b", selected.size ? `${commas(selected.size)} selected` : counted(total, "row")), h("small", place.held ? " from the last version" : ` ${order} first`)),
    button(closer, { kind: isLookingCloser ? "active" : "subtle" }),
    "cluster" in place && button(split, { kind: "subtle" }));
  put(shelf,
    members.draw((at, event) => inTurn(onRows(() => members.click(at, event)))),
    rows.length < total && button({ label: "Show more", run: onRows(() => members.more()) }, { kind: "subtle.wide" }));
  shelf.querySelector(".current")?.scrollIntoView({ block: "nearest" });
  const steering = place.side === "validation" ? [raise, lower] : [promote, all];
  const disabled = members.targets.some((row) => row.trusted);
  put(bar,
    button(good, { kind: "keep", disabled }),
    button(bad, { kind: "drop", disabled }),
    [relabel, ...steering, withdraw].map((each) => button(each, { disabled })));
  if (isLookingCloser && rows.length) put(stage, closeUp(await study(rows[members.cursor].position)));
}
