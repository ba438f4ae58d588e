// The publish view: what has been decided, and the button that makes the next version of it.

import { about, get, post } from "./api.js";
import { button } from "./commands.js";
import { progress, renewAll } from "./decisions.js";
import { h, put } from "./dom.js";
import { listLapsed } from "./queue.js";
import { ofInput } from "./row.js";
import { catchUp, state } from "./watch.js";
import { commas, counted, gist } from "./words.js";

const element = h("div.sheet.publish");
let publishedFrom;

export default { title: "Publish", element, commands: [], show, redraw: show, carryOver: show, undone: show };

async function show() {
  const { total, lines, lost } = await get("passed-over");
  put(element,
    lost.length > 0 && lostDecisions(lost),
    h("section.card", h("h1", `Version ${about.version}`), h("code", about.folder), about.held && holding(), h("p", about.headline.join(" "))),
    decisions(),
    total > 0 && passedOver(total, lines));
}

async function publish() {
  await post("publish");
  publishedFrom = about.release;
  await catchUp();
  await show();
}

function holding() {
  return [h("p.warning", `${about.held.reason} This command publishes it as it is:`), h("code", about.held.command)];
}

function decisions() {
  const { keep = 0, drop = 0, relabel = 0 } = progress.decisions;
  const counts = { kept: keep, dropped: drop, relabelled: relabel, promoted: progress.promoted, "raised or lowered": progress.steered };
  if (progress.spot_check) counts["spot-checked"] = progress.spot_check.checked;
  const count = ([name, rows]) => h("div", h("b", commas(rows)), h("small", name));
  const disabled = state.is_publishing || !about.has_input;
  const [label, place] = about.held
    ? [`Make version ${about.version} again`, "The new one takes this one's place, and is published if it is within the limits."]
    : [`Publish version ${about.version + 1}`, "The next version goes beside this one."];
  return h("section.card",
    h("h1", "Your decisions"),
    h("code", about.overrides_file),
    h("div.counts", Object.entries(counts).map(count), progress.cut !== null && h("div", h("b", ofInput(progress.cut_drops)), h("small", "cut"))),
    h("p.quiet", place, " It applies your decisions, scores the other rows again with yours as trusted rows, and measures the learners anew, so it takes about as long as the first."),
    state.failure && h("p.warning", state.failure),
    h("div.toolbar", h("p.news", status()), button({ label, run: publish }, { kind: "primary", disabled })));
}

function status() {
  const missing = progress.unapplied + progress.lost;
  if (!about.has_input) return "The input was a DataFrame, or has moved. Curate it again with the same out and with update.";
  if (state.is_publishing) return [h("span.spinner"), "Publishing. The terminal shows how far it has got."];
  if (progress.unpublished) return h("b", `${counted(progress.unpublished, "change")} since version ${about.version}.`);
  if (missing) return h("span.warning", `This version lacks ${commas(missing)} of your decisions.`);
  if (publishedFrom === about.release && !state.failure) return "Nothing has changed, so there is no new version.";
  return "This version has all your decisions.";
}

function table(headings, lines, total) {
  const line = (tag) => (cells) => h("tr", cells.map((cell) => h(tag, cell)));
  return [
    h("table.text", h("thead", line("th")(headings)), h("tbody", lines.map(line("td")))),
    total > lines.length && h("small", `There are ${commas(total - lines.length)} more.`),
  ];
}

function lostDecisions(lost) {
  return h("section.card",
    h("h1", `The file has lost ${counted(progress.lost, "decision")}`),
    table(["Id", "Decision"], lost.map((each) => [each.is_cut ? "the cut" : each.id, gist(each)]), progress.lost));
}

function passedOver(total, lines) {
  const look = { label: "Look at each", run: () => (listLapsed(), (location.hash = "queue")) };
  const renew = { label: "Renew all", run: async () => (await renewAll(), show()) };
  return h("section.card",
    h("h1", `${counted(total, "line")} of the file cannot be applied`),
    progress.lapsed > 0 && h("div.toolbar",
      h("p.news", `You can renew ${commas(progress.lapsed)} of them, each for the row that now has its id. If ids are row numbers, that may be another row.`),
      button(look), button(renew)),
    table(["Id", "Decision", "Why"], lines.map((each) => [each.id, gist(each), each.reason]), total));
}
