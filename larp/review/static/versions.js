// When the page turns to a new version, the rows on it must be found again.

import { about, post } from "./api.js";
import { forgetTypedAhead } from "./commands.js";
import { toast } from "./toast.js";

/** Each row as it is in this version, or null. If the one at the cursor has gone, the page says so. */
export async function findAgain(rows, cursor) {
  const found = await post("find", { known: rows.map(({ id, content }) => ({ id, content })) });
  if (found[cursor] === null) {
    forgetTypedAhead();
    toast(`The row that you were looking at has changed or gone in version ${about.version}.`, "error");
  }
  return found;
}
