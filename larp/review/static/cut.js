// The cut view: how many rows the filter drops, and what that does to learners and classes.

import { about, get } from "./api.js";
import { chart, colourOf } from "./chart.js";
import { button } from "./commands.js";
import { fixCut, progress } from "./decisions.js";
import { clamp, flag, h, meter, put } from "./dom.js";
import { breakable, ofInput } from "./row.js";
import { commas, percent, signed } from "./words.js";

const slider = h("input", { type: "range", min: 0, "aria-label": "The share of rows dropped", oninput: draw });
const [figures, plot, advice, tables] = ["div.figures", "div", "div.toolbar", "div.column.tables"].map((each) => h(each));
let measured;

const MOST_NAMED = 3;
const use = { key: "Enter", shown: "↵", label: "Use this cut", run: () => save(measured.cuts[slider.value].share) };
const unfix = { key: "x", label: "Withdraw", help: "Withdraw your choice of a cut", run: () => save(null) };

export default {
  title: "Cut",
  element: h("div.sheet.cut", h("div.column", figures, h("section.card", plot, slider, advice)), tables),
  commands: [
    { key: "ArrowLeft", shown: "←", label: "A smaller cut", run: () => slide(-1) },
    { key: "ArrowRight", shown: "→", label: "A larger cut", run: () => slide(1) },
    use, unfix,
  ],
  show,
  redraw,
  carryOver: redraw,
  undone: show,
};

async function show() {
  measured = await get("cuts");
  slideTo(measured.next ?? measured.cuts.findIndex((cut) => cut.is_chosen));
}

/** The slider stays where it was, as nearly as the cuts allow. */
async function redraw() {
  const { share } = measured.cuts[slider.value];
  measured = await get("cuts");
  const gaps = measured.cuts.map((cut) => Math.abs(cut.share - share));
  slideTo(gaps.indexOf(Math.min(...gaps)));
}

function slideTo(cut) {
  slider.max = measured.cuts.length - 1;
  slider.value = cut;
  draw();
}

function slide(step) {
  slideTo(clamp(slider.valueAsNumber + step, measured.cuts.length));
}

async function save(share) {
  await fixCut(share);
  draw();
}

function draw() {
  const cut = measured.cuts[slider.value];
  const figure = (name, value, remark) => h("div.card", h("h2", name), h("b", value), h("small", remark));
  const ofScored = percent(cut.drops / about.scored);
  const worst = (each) => percent(Math.max(...Object.values(each.risks)));
  put(figures,
    figure("The filter drops", ofInput(cut.drops), `${commas(cut.drops)} rows, and ${commas(cut.stay)} of ${commas(about.rows)} stay`),
    figure("Worst learner's balanced error", worst(cut), `${worst(measured.cuts[0])} with no filter`),
    figure("Price of sharing", `${(100 * cut.price).toFixed(2)} points`, "against each learner's best cut"));
  put(plot, h("h2", `Cross-validated balanced error on ${measured.labels} labels, by the share dropped`), chart(measured.cuts, slider.valueAsNumber));
  put(advice,
    h("p.news",
      cut.is_chosen && "This version has this cut. ",
      ofInput(cut.drops) !== ofScored && `It drops ${ofScored} of the ${commas(about.scored)} rows that the filter judges. `,
      cut.is_beyond_evidence && h("span.warning", "It drops rows that nothing shows to be wrong. "),
      cut.veto && h("span.warning", `This cut harms ${cut.veto}. `),
      depleted(cut),
      progress.cut !== null && h("b", `Your choice for the next version is ${ofInput(progress.cut_drops)}.`)),
    progress.cut !== null && button(unfix, { kind: "subtle" }),
    button(use, { kind: "primary", disabled: progress.cut === cut.share }));
  put(tables, learners(cut), classes(cut));
}

/** A test split is never cut, so it must not hide what a class loses. */
function keptShares(cut) {
  const { classes, rows, test_rows } = measured;
  return classes.map((name, at) => [name, (cut.kept[at] - test_rows[at]) / (rows[at] - test_rows[at])]);
}

function depleted(cut) {
  const worst = keptShares(cut).filter(([, share]) => share < 0.5).sort(([, a], [, b]) => a - b);
  const names = worst.slice(0, MOST_NAMED).map(([name, share]) => `${name} (${percent(1 - share, 0)})`).join(", ");
  const others = worst.length > MOST_NAMED ? ` and ${worst.length - MOST_NAMED} more` : "";
  return worst.length > 0 && h("span.warning", `These classes lose most of their training rows: ${names}${others}. `);
}

const table = (headings, lines) =>
  h("section.card", h("table", h("thead", h("tr", headings.map((each) => h("th", each)))), h("tbody", lines)));

function learners(cut) {
  const line = ([name, risk], at) => {
    const change = risk - measured.cuts[0].risks[name];
    return h("tr", h("td", h("span.dot", { style: { background: colourOf(at) } }), name),
      h("td", percent(risk)), h(`td${flag("warning", change > 0)}`, signed(100 * change, 1)));
  };
  return table(["Learner", "Error", "Change"], Object.entries(cut.risks).map(line));
}

function classes(cut) {
  const line = ([name, ofTraining], at) => {
    const share = cut.kept[at] / measured.rows[at];
    return h(`tr${flag("warning", ofTraining < 0.5)}`,
      h("td", breakable(name)), h("td", commas(measured.rows[at])), h("td", meter(share)), h("td", percent(share)));
  };
  return table(["Class", "Rows", "", "Kept"], keptShares(cut).map(line));
}
