// A table's row beside its nearest rows. Long text gets the page's width, and short cells a grid.

import { about } from "./api.js";
import { flag, h } from "./dom.js";
import { breakable, chip, labelOf, nameOf, neighbourLabel } from "./row.js";

const LONGEST_SHORT_CELL = 40;

export function comparison(row, neighbours) {
  const isLong = (at) => [row, ...neighbours].some((each) => each.cells[at].length > LONGEST_SHORT_CELL);
  const columns = [...about.columns.keys()];
  const [long, short] = [columns.filter(isLong), columns.filter((at) => !isLong(at))];
  return [
    long.length > 0 && h("section.card.own", passages(named(row, long))),
    short.length > 0 && grid(row, neighbours, short),
    long.length > 0 && h("section", h("h2", "The text of its nearest rows. Click one to read it all"),
      h("div.texts", neighbours.map((each) => excerpt(row, each, long)))),
  ];
}

const orBlank = (text) => text || h("i.quiet", "blank");
const named = (row, columns) => columns.map((at) => [about.columns[at], row.cells[at]]);
const passages = (cells) => cells.map(([name, text]) => [h("h2", name), h("p.passage", orBlank(text))]);

/** A row by itself. */
export function ownCells(names, texts) {
  const cells = names.map((name, at) => [name, texts[at]]);
  const { long, short } = Object.groupBy(cells, ([, text]) => (text.length > LONGEST_SHORT_CELL ? "long" : "short"));
  const entry = ([name, text]) => h("div", h("dt", breakable(name)), h("dd", orBlank(text)));
  return [short && h("dl.card", short.map(entry)), long && h("section.card.own", passages(long))];
}

function excerpt(row, neighbour, columns) {
  const onclick = (event) => event.currentTarget.classList.toggle("clipped");
  return h("div.card.clipped", { onclick },
    h("p.name", neighbourLabel(row, neighbour), h("small", nameOf(neighbour))),
    columns.length > 1 ? passages(named(neighbour, columns)) : h("p.passage", orBlank(neighbour.cells[columns[0]])));
}

function grid(row, neighbours, columns) {
  const cell = (text, isSame) => h(`td${flag("quiet", isSame)}`, orBlank(text));
  const line = (at) =>
    h("tr", h("th", breakable(about.columns[at])), cell(row.cells[at]),
      neighbours.map((each) => cell(each.cells[at], each.cells[at] === row.cells[at])));
  const heading = (each) => h("th", { title: nameOf(each) }, neighbourLabel(row, each));
  return h(
    "section",
    h("h2", "This row and its nearest rows, with equal values in grey"),
    h("div.sideways", h("table.comparison",
      h("thead", h("tr", h("th"), h("th", chip(labelOf(row)), h("small", "this row")), neighbours.map(heading))),
      h("tbody", columns.map(line)))),
  );
}
