// Keep up with what changes behind the page's back: the file of decisions, and the latest version.

import { about, ask, get } from "./api.js";
import { forgetTypedAhead, inTurn } from "./commands.js";
import { absorb } from "./decisions.js";
import { clearTrouble, isInTrouble, showTrouble, toast } from "./toast.js";

const POLL_MS = 1000;

/** As the server last told it. */
export const state = { is_publishing: false, failure: null };
let on;
let isDrawn = false;

/** The handlers are `start`, `change`, `publishing` and `turn`. The last must let go of the old rows at once. */
export async function watch(handlers) {
  on = handlers;
  addEventListener("focus", () => inTurn(catchUp));
  for (;;) {
    if (!document.hidden || !isDrawn) await look();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** Out of turn, so that no key waits for it unless there is news. */
async function look() {
  const now = await ask("state").catch(() => null);
  if (!now || isInTrouble() || differs(now)) await inTurn(catchUp);
}

const differs = (now) => Object.keys(now).some((name) => now[name] !== state[name]);

export async function catchUp() {
  try {
    const now = await ask("state");
    const isPublishingNews = now.is_publishing !== state.is_publishing || now.failure !== state.failure;
    if (isDrawn && now.failure && isPublishingNews) toast(now.failure, "error");
    const next = (now.release !== about.release || now.folder !== about.folder) && (await ask("about"));
    const decisions = await (next ? ask(`${next.release}/decisions`) : get("decisions"));
    if (next && !next.columns !== !about.columns) return location.reload();
    Object.assign(about, next);
    Object.assign(state, now);
    const isNews = absorb(decisions);
    if (isNews && isDrawn && !next) forgetTypedAhead(); // it was meant for the rows as they looked
    const handler = !isDrawn ? on.start : next ? on.turn : isNews ? on.change : isPublishingNews && on.publishing;
    clearTrouble();
    isDrawn = false; // if the handler fails halfway, the view starts afresh
    if (handler) await handler();
    isDrawn = true;
  } catch (error) {
    showTrouble(error);
  }
}
