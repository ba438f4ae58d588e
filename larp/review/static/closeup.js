// One row at full size: its label, the suggested one, why it is here, and its nearest neighbours.

import { about, get } from "./api.js";
import { comparison } from "./comparison.js";
import { fresh } from "./decisions.js";
import { h } from "./dom.js";
import { badges, chip, hasPictures, labelOf, nameOf, neighbourLabel, original } from "./row.js";
import { commas, gist, sentence } from "./words.js";
import { magnify } from "./zoom.js";

const MOST_REMEMBERED = 50;
const [LARGE_SIDE, SMALL_SIDE] = [960, 256];
let remembered = new Map();

/** In another version, the same position may be another row. */
export const forgetCloseUps = () => (remembered = new Map());

/** Ask ahead of time for a row that is likely to be next. */
export async function load(position) {
  const known = remembered;
  if (!known.has(position)) {
    if (known.size >= MOST_REMEMBERED) known.clear();
    const found = await get(`rows/${position}`);
    // Holding the images keeps them decoded.
    const large = hasPictures && original(found.row, LARGE_SIDE);
    const small = hasPictures ? found.neighbours.map((row) => original(row, SMALL_SIDE, "low")) : [];
    known.set(position, { ...found, small, large });
  }
  return known.get(position);
}

/** The row as it is now. If the prefilter suggests no label, most of its neighbours may. */
export async function study(position) {
  const found = await load(position);
  const [row, neighbours] = [fresh(found.row), found.neighbours.map(fresh)];
  const votes = [...Map.groupBy(neighbours, labelOf)].map(([label, rows]) => [label, rows.length]);
  votes.sort(([, a], [, b]) => b - a);
  const [favourite, count] = votes[0];
  const isOutvoted = 2 * count > neighbours.length && favourite !== row.label;
  const suggestion = row.suggested_label || (isOutvoted && about.labels.includes(favourite) ? favourite : "");
  return { ...found, row, neighbours, votes, suggestion };
}

export function closeUp(found) {
  const { row, neighbours } = found;
  return h(
    "article.closeup",
    { "data-position": row.position },
    h("div.subject", hasPictures && zoomable(row, found.large), verdict(found)),
    hasPictures ? gallery(row, neighbours, found.small) : comparison(row, neighbours),
  );
}

function verdict({ row, votes, suggestion }) {
  const claim = (name, label, kind) => h("div", h("h2", name), chip(label, kind));
  const other = row.new_label ? "Relabelled" : row.suggested_label ? "Suggested" : "Neighbours say";
  const vote = ([label, count]) => h("span.vote", chip(label, label === row.label ? "plain" : "suggested"), `×\u00a0${count}`);
  return h(
    "div.verdict",
    h("p.name", h("span", nameOf(row)), badges(row)),
    h("div.claims",
      claim("Labelled", row.label, "plain"),
      (row.new_label || suggestion) && claim(other, row.new_label || suggestion, "suggested")),
    h("ul.why", !row.trusted && fate(row), h("li.votes", "Its nearest rows:", votes.map(vote))),
  );
}

function fate(row) {
  const verb = row.keep ? "keeps" : "drops";
  const ranking = () => `By doubt it is number ${commas(row.rank)} of ${commas(about.scored)}. The filter drops ${commas(about.filtered)}.`;
  return [
    row.lapsed && h("li.warning", `Not applied: ${gist(row.lapsed)}. Either the row has changed since, or the line was copied.`),
    h("li", h("b", `This version ${verb} it. `), row.reason && sentence(row.reason)),
    row.flagged && h("li", "There is evidence that its label is wrong."),
    row.doubtful && h("li", "The models disagree with its label, but it may just be a hard row."),
    row.score !== null && h("li", { title: `Its score is ${row.score.toPrecision(3)}.` }, ranking()),
  ];
}

const zoomable = (row, image) => h("div.zoomable", { onclick: () => magnify(row), title: "Click to magnify" }, image);

function gallery(row, neighbours, images) {
  const figure = (each, at) => h("figure", { title: nameOf(each) }, zoomable(each, images[at]), neighbourLabel(row, each));
  return h("section", h("h2", "Nearest rows"), h("div.neighbours", neighbours.map(figure)));
}
