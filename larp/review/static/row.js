// The small pieces that show a row.

import { about, pictureOf } from "./api.js";
import { flag, h } from "./dom.js";
import { percent, signed } from "./words.js";

const [LARGEST_BLOCKY_SIDE, LARGEST_SMALL_SIDE] = [16, 64];

export const hasPictures = about.columns === null;
export const labelOf = (row) => row.new_label || row.label;
export const nameOf = (row) => (row.trusted ? "trusted row" : hasPictures ? row.id : `id ${row.id}`);

/** Every share of rows on the page is of all the input's, as in the release's own files. */
export const ofInput = (rows) => percent(rows / about.rows);

/** A class's name is never cut short, since two may differ only at their ends. It wraps instead. */
export const breakable = (name) => name.split(/(?<=[._/])/).flatMap((part, at) => [at > 0 && h("wbr"), part]);
export const chip = (label, kind = "plain") => h(`span.chip.${kind}`, breakable(label));

/** What the learners saw. */
export function picture(position) {
  return h("img.picture", { src: pictureOf({ position }), alt: "", loading: "lazy", onload: noteSize });
}

/** The row's own image, at up to this size. A large file takes a moment, so the small one stands in. */
export function original(row, side, fetchpriority = "auto") {
  const onload = (event) => (noteSize(event), (event.target.style.backgroundImage = ""));
  const style = { backgroundImage: `url(${pictureOf(row)})` };
  return h("img.picture", { src: pictureOf(row, side), alt: "", fetchpriority, style, onload });
}

function noteSize({ target }) {
  const side = Math.max(target.naturalWidth, target.naturalHeight);
  target.classList.toggle("blocky", side <= LARGEST_BLOCKY_SIDE);
  target.classList.toggle("small", side <= LARGEST_SMALL_SIDE);
}

/** The label, and the one that a person gave or else the one that is suggested. */
export function labels(row) {
  const other = row.new_label || (!row.decision && row.suggested_label);
  return h(
    "span.labels",
    h(`span${flag("struck", row.new_label)}`, breakable(row.label)),
    other && h(`span${flag("quiet", !row.new_label)}`, "→\u00a0", breakable(other)),
  );
}

export function badges(row) {
  const decided = { keep: "kept", drop: "dropped", relabel: "relabelled" }[row.decision];
  return [
    decided && !(row.promoted && row.decision === "keep") && h(`span.badge.${row.decision}`, decided),
    row.promoted && h("span.badge.keep", "promoted"),
    row.weight_steps !== 0 && h("span.badge.relabel", `weight ${signed(row.weight_steps, 0)}`),
    row.lapsed && h("span.badge.warning", "lapsed"),
  ];
}

export function neighbourLabel(row, neighbour) {
  const standing = neighbour.trusted ? "trusted" : !neighbour.keep && "filtered out";
  return [
    chip(labelOf(neighbour), labelOf(neighbour) === row.label ? "plain" : "suggested"),
    neighbour.decision ? badges(neighbour) : standing && h("small", standing),
  ];
}
