// The queue view: the rows most worth a look, one at a time.

import { about } from "./api.js";
import { closeUp, load, study } from "./closeup.js";
import { button, inTurn } from "./commands.js";
import { decide, fresh, progress } from "./decisions.js";
import { askFor, pick } from "./dialogs.js";
import { flag, h, put } from "./dom.js";
import { badges, hasPictures, labels, picture } from "./row.js";
import { report } from "./toast.js";
import { commas } from "./words.js";
import { Worklist } from "./worklist.js";
import { magnify } from "./zoom.js";

const work = new Worklist();
const [filters, list, stage, bar] = ["div.filters", "ol.worklist", "div.stage", "footer.bar"].map((each) => h(each));
let thumbnails = new Map();

const act = (kind) => () => settle(kind);
const keep = { key: "k", label: "Keep", help: "Keep the row with its label", run: act("keep") };
const drop = { key: "d", label: "Drop", help: "Drop the row", run: act("drop") };
const accept = { key: "a", label: "Accept the suggested label", run: acceptSuggestion };
const relabel = { key: "r", label: "Relabel…", help: "Choose another label", run: act("relabel") };
const withdraw = { key: "x", label: "Withdraw", help: "Withdraw the row's decision", run: act("withdraw") };
const renew = { key: "n", label: "Renew", help: "Renew a decision that has lapsed", run: renewLapsed };
const zoom = { key: "m", label: "Magnify the image", run: () => work.current && magnify(work.current) };
const skip = { key: "ArrowDown", shown: "↓", label: "Skip", help: "Next row", repeats: true, run: () => move(1) };
const back = { key: "ArrowUp", shown: "↑", label: "Previous row", run: () => move(-1) };
const scrolls = [["PageDown", "PgDn", "down", 1], ["PageUp", "PgUp", "up", -1]].map(([key, shown, way, sign]) =>
  ({ key, shown, label: `Scroll the row ${way}`, run: () => stage.scrollBy(0, (sign * stage.clientHeight) / 2) }));
const byClass = { key: "c", label: "Filter by class", run: () => narrow("label", "All classes", about.labels) };
const byReason = { key: "f", label: "Filter by reason", run: () => narrow("reason", "All reasons", about.reasons) };
const byId = { key: "/", label: "Find", help: "Find a row by its id", run: search };
const swap = { key: "v", label: "List the undecided, decided or lapsed rows", repeats: true, run: swapLists };

export default {
  title: "Queue",
  element: h("div.queue", h("aside", filters, list), h("div.pane", stage, bar)),
  commands: [keep, drop, accept, relabel, withdraw, renew, ...(hasPictures ? [zoom] : []), skip, back, ...scrolls, byClass, byReason, byId, swap],
  show: () => restart(work.filters),
  async redraw() {
    await work.refresh();
    await draw();
  },
  async carryOver() {
    thumbnails.clear();
    await work.carryOver();
    await draw();
  },
  async undone([row]) {
    if (row) work.goTo(row);
    await draw();
    lookAhead();
  },
};

/** Have the queue open on the rows whose decisions have lapsed. */
export const listLapsed = () => work.restart({ show: "lapsed" });

async function settle(kind, label) {
  if (!work.current || !(await decide(kind, [work.current], label))) return;
  if (!work.next) await work.refresh();
  if (work.next && kind !== "withdraw") work.goTo(work.next);
  await draw();
  lookAhead();
}

async function acceptSuggestion() {
  const found = work.current && (await study(work.current.position));
  if (found?.suggestion) await settle("relabel", found.suggestion);
}

const canRenew = () => work.current && fresh(work.current).lapsed;

function renewLapsed() {
  return canRenew() && settle("renew");
}

async function move(step) {
  work.move(step);
  await draw();
  if (work.isRunningOut) lookAhead();
}

async function narrow(filter, everything, options) {
  const choice = await pick("Show", [everything, ...options]);
  if (choice) await restart({ ...work.filters, id: undefined, [filter]: choice === everything ? undefined : choice });
}

async function search() {
  const id = await askFor("Find an id, or part of one", work.filters.id);
  if (id !== null) await restart({ ...work.filters, id: id || undefined });
}

/** After a search, this goes back to the list that was open. */
function swapLists() {
  const lists = ["undecided", "decided", ...(progress.lapsed ? ["lapsed"] : [])];
  const { id, show } = work.filters;
  return restart({ ...work.filters, id: undefined, show: id ? show : lists[(lists.indexOf(show) + 1) % lists.length] });
}

async function restart(wanted) {
  work.restart(wanted);
  thumbnails.clear();
  await work.refresh();
  await draw();
  if (work.next) load(work.next.position).catch(report);
}

/** While the person looks at this row, get the next one ready. */
function lookAhead() {
  const prepare = async () => {
    await work.refresh();
    drawList();
    if (work.next) await load(work.next.position);
  };
  prepare().catch(report);
}

async function draw() {
  const found = work.current && (await study(work.current.position));
  const { row, suggestion } = found ?? {};
  const isAnother = stage.firstChild?.dataset.position !== `${row?.position}`;
  const nothing = work.note ?? (work.filters.id ? "No row has such an id." : "No row is here. Try other filters.");
  put(stage, found ? closeUp(found) : h("p.empty", nothing));
  if (isAnother) stage.scrollTop = 0;
  put(bar, row && [
    button(keep, { kind: "keep" }),
    button(drop, { kind: "drop" }),
    button(accept, { kind: "relabel", label: suggestion ? "Accept the suggestion" : "No suggestion", disabled: !suggestion }),
    button(relabel),
    h("span.spring"),
    row.lapsed && button(renew, { kind: "primary" }),
    (row.decision || row.weight_steps !== 0) && button(withdraw, { kind: "subtle" }),
    button(skip, { kind: "subtle" }),
  ]);
  drawList();
}

function drawList() {
  const { id, show, label, reason } = work.filters;
  put(filters,
    button(swap, { kind: "subtle.count", label: `${commas(work.total)} ${id ? "found" : show}` }),
    button(byId, { kind: id ? "active" : "subtle", label: id ?? "Find" }),
    button(byClass, { kind: label && !id ? "active.wide" : "wide", label: (!id && label) || "All classes" }),
    button(byReason, { kind: reason && !id ? "active.wide" : "wide", label: (!id && reason) || "All reasons" }));
  const thumbnail = ({ position }) => [position, thumbnails.get(position) ?? picture(position)];
  if (hasPictures) thumbnails = new Map(work.rows.map(thumbnail));
  put(list, work.rows.map(fresh).map(entry));
  list.children[work.cursor]?.scrollIntoView({ block: "nearest" });
}

const standing = (row) => (!row.keep ? "filtered out" : row.flagged ? "flagged" : row.doubtful && "doubtful");

function entry(row, at) {
  const onclick = () => inTurn(() => (work.goTo(row), draw()));
  return h(`li${flag("current", at === work.cursor)}`, { onclick },
    thumbnails.get(row.position),
    h("div", labels(row),
      h("p", h("small.cells", [row.id, ...row.cells].join(" · ")), badges(row), !row.decision && h("small", standing(row)))));
}
