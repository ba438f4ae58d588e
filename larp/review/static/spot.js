// The spot check's view. It asks the drawn rows blind: it never learns their labels, ids or scores.

import { about, get } from "./api.js";
import { button } from "./commands.js";
import { ownCells } from "./comparison.js";
import { answer, progress } from "./decisions.js";
import { pick } from "./dialogs.js";
import { clamp, h, meter, put } from "./dom.js";
import { narrowing } from "./narrowing.js";
import { breakable, hasPictures, original } from "./row.js";
import { counted } from "./words.js";
import { magnify } from "./zoom.js";

const DIGITS = [..."1234567890"];
const SIDE = 960;

const [standing, stage, bar] = ["aside.standing", "div.stage", "footer.bar"].map((each) => h(each));
let [summary, question, turn] = [null, null, 0];

const answers = () => progress.spot_check?.answers ?? [];
const asked = (at) => ({ position: at, within: `spot-check/${progress.spot_check.draw}/` });
const give = (label) => () => settle(label());
const unsure = { key: "?", label: "Cannot tell", run: give(() => summary.cannot_tell) };
const none = { key: "-", shown: "−", label: "None of these", run: give(() => summary.no_class) };
const back = { key: "ArrowLeft", also: "z", shown: "←", label: "Back", help: "Go back, to change an answer", repeats: true, run: () => move(-1) };
const forward = { key: "ArrowRight", shown: "→", label: "Forward", help: "Go on, as far as the first row with no answer", repeats: true, run: () => move(1) };
const zoom = { key: " ", shown: "space", label: "Magnify the image", run: () => question && !question.is_gone && magnify(asked(turn)) };
const leave = { key: "Escape", shown: "Esc", label: "Leave for the queue", run: () => (location.hash = "queue") };
const type = { key: "Enter", shown: "↵", label: "Type its class…", accepts: (key) => /^[\p{L}\p{N}]$/u.test(key), run: typeClass };

export default {
  title: "Spot check",
  key: "b",
  element: h("div.spot", standing, h("div.pane", stage, bar)),
  get commands() {
    return summary ? [...choices(), unsure, none, back, forward, ...(hasPictures ? [zoom] : []), leave] : [];
  },
  show: () => open(progress.spot_check?.checked ?? 0),
  redraw,
  carryOver: redraw,
};

/** A class that is itself a digit has that key. */
function choices() {
  const { classes } = summary;
  if (classes.length > DIGITS.length) return [type];
  const keys = classes.every((name) => DIGITS.includes(name)) ? classes : DIGITS;
  return classes.map((label, at) => ({ key: keys[at], label, run: () => settle(label) }));
}

async function typeClass(key = "") {
  const label = question && (await pick("Its class", summary.classes, null, key.length === 1 ? key : ""));
  if (label) await settle(label);
}

async function settle(label) {
  if (!question || (question.is_gone && label !== summary.cannot_tell)) return;
  await answer({ draw: question.draw, turn, label, seen: answers()[turn] });
  await open(turn + 1);
}

const move = (step) => open(turn + step);

function redraw() {
  return open(question?.draw === progress.spot_check?.draw ? turn : (progress.spot_check?.checked ?? 0));
}

/** No row beyond the first that has no answer can be opened, since a gap would end the sample. */
async function open(wanted) {
  const { draw, checked = 0 } = progress.spot_check ?? {};
  [turn, question] = [clamp(wanted, checked + 1), null];
  const isAsked = turn < answers().length;
  const [found, row] = await Promise.all([get("spot-check"), isAsked && get(`spot-check/${draw}/rows/${turn}`)]);
  [summary, question] = [found, row ? { ...row, draw } : null];
  put(standing, summary && standings(checked));
  put(stage, question ? closeUp() : h("p.empty", summary
    ? "Every row has its answer. Publish the next version to use them."
    : "This release has no spot check. The committee prefilter draws one when it next makes a version."));
  stage.scrollTop = 0;
  put(bar, summary && buttons(checked));
  if (hasPictures && turn + 1 < answers().length) original(asked(turn + 1), SIDE, "low").decode().catch(() => {});
}

function closeUp() {
  const said = answers()[turn];
  const names = { [summary.cannot_tell]: unsure.label, [summary.no_class]: none.label };
  const image = () => h("div.zoomable", { onclick: () => magnify(asked(turn)), title: "Click to magnify" }, original(asked(turn), SIDE));
  return h("article.question",
    h("h1", `Which class is row ${turn + 1} of ${answers().length}?`),
    said && h("p.said", "You answered ", h("b", breakable(Object.hasOwn(names, said) ? names[said] : said)), ". Answer again to change that."),
    question.is_gone ? h("p.warning", "This row has left the input, so nobody can tell.") : hasPictures ? image() : ownCells(question.columns, question.cells),
    question.hidden.length > 0 && h("small", `These columns would give the label away, and are not shown: ${question.hidden.join(", ")}.`));
}

function buttons(checked) {
  const disabled = !question || question.is_gone;
  const choice = (each) => button(each, { kind: each.label === answers()[turn] ? "active" : "plain", disabled });
  return [
    h("div.choices", choices().map(choice)),
    button(unsure, { disabled: !question }),
    button(none, { disabled }),
    h("span.spring"),
    button(back, { kind: "subtle", disabled: turn === 0 }),
    button(forward, { kind: "subtle", disabled: turn >= checked }),
  ];
}

function standings(checked) {
  const [total, latest] = [answers().length, summary.intervals.at(-1)];
  return [
    h("div", h("h1", `${checked} of ${total} answered`), meter(checked / total)),
    latest
      ? h("p.estimate", h("b", latest.text), " of the input's labels are wrong, with 95% confidence.")
      : h("p", `The first estimate comes after ${counted(summary.fewest, "definite answer")}.`),
    latest && narrowing(summary.intervals, summary.fewest, total),
    h("p.quiet", "Say what each row is. Its label and larp's opinion are hidden, so that neither can sway you."),
    h("p.quiet", { title: summary.file }, "You can stop at any time. Each answer is saved, and the next version uses them."),
  ];
}
