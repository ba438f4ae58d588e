// The one way to decide. The server answers only once overrides.csv is on disk.

import { about, post } from "./api.js";
import { pick } from "./dialogs.js";

const NOTHING = { decision: null, new_label: "", promoted: false, weight_steps: 0, lapsed: null };

export const progress = { decisions: {} };
const listeners = [];
let said = {};

export const onProgress = (listener) => listeners.push(listener);

/** A row with what is now said of it, however long ago it was fetched. */
export const fresh = (row) => ({ ...row, ...NOTHING, ...said[row.position] });

/** Take in the server's word on some rows, or on all. Returns whether any of it is news. */
export function absorb(outcome) {
  const known = () => outcome.is_whole && JSON.stringify([said, progress]);
  const before = known();
  said = Object.assign(outcome.is_whole ? {} : said, outcome.decisions);
  for (const position in outcome.decisions) {
    if (JSON.stringify(said[position]) === JSON.stringify(NOTHING)) delete said[position];
  }
  Object.assign(progress, outcome.progress);
  if (before && before === known()) return false;
  for (const listener of listeners) listener();
  return true;
}

async function save(path, body) {
  const outcome = await post(path, body);
  absorb(outcome);
  return outcome.rows;
}

/** Relabelling asks for the label if none is given. Returns whether anything was decided. */
export async function decide(kind, rows, label) {
  const positions = rows.map((row) => row.position);
  const seen = rows.map(fresh).map((row) => [row.decision ?? "", row.new_label, row.promoted, row.weight_steps]);
  if (kind === "relabel" && rows.length) {
    label ??= await pick("Relabel as", about.labels, rows[0].suggested_label);
    if (label === null) return false;
  }
  if (positions.length) await save("actions", { kind, positions, label, seen });
  return positions.length > 0;
}

export const undo = () => save("undo");
export const fixCut = (share) => save("cut", { share, seen: progress.cut });
export const answer = (given) => save("spot-check", given);
export const renewAll = () => save("renew-all");
export const settleLost = (restore) => save("lost", { restore });
