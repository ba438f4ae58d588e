// The rows of an open cluster, of which some are selected.

import { post } from "./api.js";
import { fresh } from "./decisions.js";
import { clamp, flag, h } from "./dom.js";
import { badges, breakable, hasPictures, labelOf, nameOf, picture } from "./row.js";
import { findAgain } from "./versions.js";
import { percent } from "./words.js";

const PAGE = 60;

export class Members {
  place = { side: "training", cluster: 0 };
  rows = [];
  total = 0;
  cursor = 0;
  selected = new Set();
  #zoom = [];
  #pictures = new Map();

  /** What a command acts on: the selected rows, or else the one under the cursor. */
  get targets() {
    const isTarget = (row, at) => (this.selected.size ? this.selected.has(at) : at === this.cursor);
    return this.rows.filter(isTarget);
  }

  async open(zoom, place, count = PAGE) {
    Object.assign(this, await post("members", { zoom, place, count }), { place, cursor: 0 });
    this.#zoom = zoom;
    this.selected.clear();
    this.#pictures.clear();
  }

  /** Hold the same rows open in a new version, whose clusters are others. */
  async carryOver() {
    const { rows, cursor, selected, place } = this;
    Object.assign(this, { rows: [], selected: new Set() });
    const found = await findAgain(rows, cursor);
    const held = found.filter(Boolean).map((row) => row.position);
    const now = (at) => held.indexOf(found[at]?.position);
    await this.open([], { side: place.side, held }, held.length);
    this.cursor = Math.max(0, now(cursor));
    this.selected = new Set([...selected].map(now).filter((at) => at >= 0));
  }

  async more() {
    const request = { zoom: this.#zoom, place: this.place, count: this.rows.length + PAGE };
    Object.assign(this, await post("members", request));
  }

  async move(step) {
    if (this.cursor + step >= this.rows.length && this.rows.length < this.total) await this.more();
    this.cursor = clamp(this.cursor + step, this.rows.length);
  }

  toggle(at = this.cursor) {
    if (!this.selected.delete(at)) this.selected.add(at);
  }

  toggleAll() {
    this.selected = new Set(this.selected.size ? [] : this.rows.keys());
  }

  /** As in a file manager: Shift extends the selection, and Ctrl adds one row. */
  click(at, event) {
    const [first, last] = [at, this.cursor].sort((a, b) => a - b);
    if (event.shiftKey) for (let each = first; each <= last; each++) this.selected.add(each);
    else if (!event.ctrlKey && !event.metaKey) this.selected.clear();
    else if (this.selected.size) this.toggle(at);
    else this.selected = new Set([this.cursor, at]);
    this.cursor = at;
  }

  draw(onclick) {
    const item = (row, at) =>
      h(`li${flag("current", at === this.cursor)}${flag("selected", this.selected.has(at))}${flag("gone", !row.stays)}`,
        { onclick: (event) => onclick(at, event), title: nameOf(row), "data-position": row.position },
        hasPictures && this.#picture(row.position),
        h("b", breakable(labelOf(row))),
        !hasPictures && h("small.cells", [nameOf(row), ...row.cells].join(" · ")),
        h("span.marks", badges(row)),
        h("small.weight", this.#weight(row)));
    return h(`ol.members.${hasPictures ? "tiles" : "lines"}`, this.rows.map(fresh).map(item));
  }

  #weight(row) {
    if (!row.stays && this.place.side !== "validation") return row.before ? `${row.before.toFixed(2)}→left out` : "left out";
    const write = (weight) => (this.place.side === "validation" ? percent(weight, 2) : weight.toFixed(2));
    const [before, now] = [write(row.before), write(row.weight)];
    return before === now ? now : `${before}→${now}`;
  }

  #picture(position) {
    if (!this.#pictures.has(position)) this.#pictures.set(position, picture(position));
    return this.#pictures.get(position);
  }
}
