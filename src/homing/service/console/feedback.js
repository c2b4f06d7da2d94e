// Giving feedback, and taking it back.

import { choosePlace } from "./choosing.js";
import { call } from "./api.js";
import { reveal } from "./plan.js";
import { isSame, standingOn } from "./state.js";
import { refresh, save } from "./sync.js";
import { labelOf } from "./words.js";

/** `verdict` is `{ goal }` or `{ ok }`. */
export async function judge(trip, stop, verdict) {
  const what = verdict.goal ? `the correction to ${labelOf(verdict.goal)}` : `that the trip was ${verdict.ok ? "right" : "wrong"}`;
  await save(what, "POST", `trips/${trip.id}/feedback`, { ...verdict, stop });
  if (verdict.goal) reveal(verdict.goal);
}

export async function accept(trip) {
  for (const stop of trip.stops.keys()) if (!standingOn(trip, stop)) await judge(trip, stop, { ok: true });
}

export async function correct(trip, stop) {
  const words = trip.asked[stop]?.words;
  const goal = await choosePlace(words && words.length < 60 ? `Where is “${words}”?` : "Where should it go?", "Save correction", trip.stops[stop]);
  if (goal) await judge(trip, stop, { goal });
}

/** Takes back this very record, so that what it replaced stands again. Its key makes a second press do nothing. */
export async function undo(trip, record) {
  const stored = await call("GET", `trips/${trip.id}`).catch(() => trip); // saving will tell of an outage
  if (!isSame(stored.feedback_history, trip.feedback_history)) {
    await refresh();
    throw new Error("This trip's feedback had just changed, so nothing more was undone. This is how it stands now.");
  }
  await save("the undo", "POST", `trips/${trip.id}/undo?stop=${record.stop}`, undefined, { "Idempotency-Key": `console-undo-${record.id}` });
}

export function describe(trip, { verdict, goal, stop }) {
  if (!verdict) return { tone: "", text: "Feedback withdrawn" };
  if (goal === null) return { tone: "bad", text: "Marked as wrong" };
  if (goal === trip.stops[stop]) return { tone: "good", text: "Accepted as right" };
  return { tone: "warn", text: `Corrected to ${labelOf(goal)}` };
}
