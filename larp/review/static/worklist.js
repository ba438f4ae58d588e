// The rows of the queue view. Those already passed stay put, and those ahead follow the server.

import { get } from "./api.js";
import { fresh } from "./decisions.js";
import { clamp } from "./dom.js";
import { findAgain } from "./versions.js";

const AHEAD = 40;
const MOST_BEHIND = 150;

export class Worklist {
  filters = { show: "undecided" };
  rows = [];
  cursor = 0;
  total = 0;
  note = null;
  #requests = 0;

  get current() {
    return this.rows[this.cursor];
  }

  /** The row that a decision leads on to. */
  get next() {
    const wanted = (row) => this.#listsDecided || !fresh(row).decision;
    return this.rows.slice(this.cursor + 1).find(wanted);
  }

  get isRunningOut() {
    return this.rows.length - this.cursor < AHEAD / 2;
  }

  restart(filters) {
    this.#requests++;
    Object.assign(this, { filters, rows: [], cursor: 0 });
  }

  /** Find the rows so far in a new version. */
  async carryOver() {
    const passed = this.rows.slice(0, this.cursor + 1);
    this.restart(this.filters);
    const found = await findAgain(passed, passed.length - 1);
    this.rows = found.filter(Boolean);
    this.cursor = Math.max(0, this.rows.length - 1);
    await this.refresh();
    if (found.at(-1) === null && found.some(Boolean)) this.move(1);
  }

  move(step) {
    this.cursor = clamp(this.cursor + step, this.rows.length);
  }

  goTo(row) {
    const at = this.rows.findIndex((each) => each.position === row.position);
    if (at < 0) this.rows.splice(this.cursor, 0, row);
    else this.cursor = at;
  }

  /** The server's order learns from each decision, so ask it again what lies ahead. */
  async refresh() {
    const request = ++this.#requests;
    const given = Object.entries({ ...this.filters, count: this.rows.length + AHEAD });
    const query = new URLSearchParams(given.filter(([, value]) => value !== undefined));
    const { rows, total, note } = await get(`rows?${query}`);
    if (request !== this.#requests) return;
    const lastDecided = this.rows.findLastIndex((row) => fresh(row).decision);
    const passed = this.rows.slice(0, Math.max(this.cursor, lastDecided) + 1);
    const seen = new Set(passed.map((row) => row.position));
    const ahead = rows.filter((row) => !seen.has(row.position)).slice(0, AHEAD);
    this.rows = [...passed, ...ahead];
    Object.assign(this, { total, note });
    this.#forgetDecided();
  }

  get #listsDecided() {
    return this.filters.show === "decided" || Boolean(this.filters.id);
  }

  #forgetDecided() {
    if (this.#listsDecided) return;
    const { current } = this;
    const isOld = (row, at) => at < this.cursor - MOST_BEHIND && fresh(row).decision;
    this.rows = this.rows.filter((row, at) => !isOld(row, at));
    this.cursor = Math.max(0, this.rows.indexOf(current));
  }
}
