// A view is {title, element, commands} and four steps: `show` it afresh, `redraw` it after decisions
// that were made elsewhere, `carryOver` its rows to a new version, and follow what was `undone`.
// One with no `undone` has no part in Undo. A view's own keys come before all others.

import { about } from "./api.js";
import { forgetCloseUps } from "./closeup.js";
import { button, commandFor, inTurn, listen } from "./commands.js";
import cut from "./cut.js";
import { onProgress, progress, settleLost, undo } from "./decisions.js";
import { showKeys } from "./dialogs.js";
import { h, put } from "./dom.js";
import graph from "./graph.js";
import publish from "./publish.js";
import queue from "./queue.js";
import spot from "./spot.js";
import { isInTrouble, toast } from "./toast.js";
import { watch } from "./watch.js";
import { counted } from "./words.js";

const views = { queue, graph, cut, publish, spot };
const addressed = () => (Object.hasOwn(views, location.hash.slice(1)) ? views[location.hash.slice(1)] : queue);
let view = addressed();

const tabs = Object.values(views).map((each, at) =>
  ({ key: each.key ?? `${at + 1}`, label: each.title, view: each, run: () => show(each) }));
const takeBack = { key: "z", also: "u", label: "Undo", repeats: true, run: undoLast };
const help = { key: "?", label: "Keys", run: () => showKeys({ [view.title]: view.commands, Anywhere: everywhere() }) };
const isFree = (command) => !commandFor(command.key, view.commands);
const everywhere = () => [...tabs, ...(view.undone ? [takeBack] : []), help].filter(isFree);
const versionName = () => `version ${about.version}${about.held ? ", held back" : ""}`;

async function show(chosen) {
  view = chosen;
  history.replaceState(null, "", `#${Object.keys(views).find((name) => views[name] === view)}`);
  drawHeader();
  put(document.querySelector("main"), view.element);
  await view.show();
  drawHeader();
}

async function undoLast() {
  await view.undone(await undo());
  toast("Undone.");
}

function drawHeader() {
  const keyed = (command) => (isFree(command) ? command : { ...command, key: null });
  const decided = Object.values(progress.decisions).reduce((total, count) => total + count, 0);
  const passedOver = { label: `${counted(progress.unapplied ?? 0, "line")} not applied`, run: () => show(publish) };
  put(document.querySelector("header"),
    h("div.title", h("b", { title: about.name }, about.name), h(about.held ? "span.warning" : "span.quiet", versionName())),
    h("nav", tabs.map((tab) => button(keyed(tab), { kind: tab.view === view ? "active" : "subtle" }))),
    h("div.status",
      progress.unapplied > 0 && button(passedOver, { kind: "link.warning" }),
      h("span.quiet.saved", { title: about.overrides_file }, `${counted(decided, "decision")} saved`),
      button(keyed(takeBack), { kind: "subtle", disabled: !progress.can_undo || !view.undone }),
      button(keyed(help), { kind: "subtle" })));
  put(document.getElementById("lost"), progress.lost > 0 && offer());
  const isUnsettled = about.is_unsettled && view !== spot && progress.spot_check?.checked === 0;
  put(document.getElementById("invitation"), isUnsettled && [
    h("p.news", h("b", "The data alone cannot show whether any label is wrong. "), "A spot check would settle it."),
    button({ label: "Start the spot check", run: () => show(spot) }, { kind: "primary" }),
  ]);
}

function offer() {
  const settle = (label, restore) => ({ label, run: async () => (await settleLost(restore), view.redraw()) });
  return [
    h("p.news", h("b", `The file has lost ${counted(progress.lost, "decision")} that you made here. `),
      "A spreadsheet may have saved its old copy."),
    view !== publish && button({ label: "See which", run: () => show(publish) }, { kind: "subtle" }),
    button(settle("Leave out", false)),
    button(settle("Put back", true), { kind: "primary" }),
  ];
}

document.title = `${about.name} · larp review`;
onProgress(drawHeader);
drawHeader();
addEventListener("hashchange", () => inTurn(() => show(addressed())));
listen(() => (isInTrouble() ? [] : [...view.commands, ...everywhere()]));
watch({
  start: () => (forgetCloseUps(), show(view)),
  change: () => view.redraw(),
  publishing: () => view === publish && view.redraw(),
  async turn() {
    forgetCloseUps();
    drawHeader();
    toast(`This is now ${versionName()}.`);
    await view.carryOver();
  },
});
