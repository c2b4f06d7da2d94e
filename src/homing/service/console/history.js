// Past trips by everyone, a page at a time, each with all that was said of it. And erasing a person.

import { call } from "./api.js";
import { button, byId, confirmed, counted, dotted, fill, html, localTime, onSubmit, percent } from "./dom.js";
import { describe, undo } from "./feedback.js";
import { chooseStart, showTrip } from "./order.js";
import { state, update, updateIfNew, watch } from "./state.js";
import { refresh, save, whileOpen } from "./sync.js";
import { toast } from "./toast.js";
import { labelOf } from "./words.js";

const PAGE = 30;
const TYPING_MS = 200;
const FATES = { replaced: "replaced", undone: "taken back" };
let typing;

export function setUpHistory() {
  whileOpen(["history"], async () => {
    const query = new URLSearchParams({ count: PAGE + 1, search: byId("history-search").value.trim(), ...(state.olderThan && { before: state.olderThan }) });
    updateIfNew("history", (await call("GET", `trips?${query}`)).trips);
  });
  watch(["history", "tripId", "map"], draw);
  byId("history-search").oninput = () => {
    clearTimeout(typing);
    update({ olderThan: null });
    typing = setTimeout(refresh, TYPING_MS);
  };
  byId("older").onclick = () => turnTo(state.history[PAGE - 1].id);
  byId("newer").onclick = () => turnTo(null);
  onSubmit(byId("erase"), erase);
}

async function turnTo(olderThan) {
  update({ olderThan });
  await refresh();
  byId("history").querySelector("button")?.focus();
}

function draw() {
  const trips = state.history;
  if (!trips) return;
  fill(byId("history"), trips.length ? trips.slice(0, PAGE).map(entry) : html("li.empty", byId("history-search").value ? "No trip matches." : "No trips yet."));
  byId("older").hidden = trips.length <= PAGE;
  byId("newer").hidden = !state.olderThan;
}

function entry(trip) {
  const open = async () => {
    chooseStart(trip.start);
    await showTrip(trip);
    byId("trip").focus();
  };
  const way = trip.stops.length ? `${[trip.start, ...trip.stops].map(labelOf).join(" › ")}, ${percent(trip.confidence)}` : "No trip";
  const summary = html(
    "button.entry",
    { "data-key": `trip ${trip.id}`, "aria-current": trip.id === state.tripId, onclick: open },
    html("span.quiet", dotted(`Trip ${trip.id}`, trip.user, localTime(trip.time))),
    html("b.clamped", trip.text),
    html("span.quiet", way),
    trip.feedback_history.map((record) => said(trip, record)),
  );
  const newest = trip.feedback_history.findLast((record) => record.state === "standing");
  return html("li.row", summary, newest && button("small", "Undo", () => undo(trip, newest), { key: `undo ${newest.id}`, label: `Undo the feedback on trip ${trip.id}` }));
}

function said(trip, record) {
  const { tone, text } = describe(trip, record);
  const words = `${trip.stops.length > 1 ? `Stop ${record.stop + 1}: ` : ""}${text}`;
  if (record.state === "standing" && !record.overruled) return html(`span.badge.${tone}`, words);
  return html("span.quiet", html("s", words), ` ${FATES[record.state] ?? record.overruled}`);
}

async function erase() {
  const user = byId("person").value.trim();
  const details = "Their trips, their feedback and the names that they taught are deleted for good, and so is any model that learned from them.";
  if (!(await confirmed(`Erase ${user}?`, details, "Erase for good"))) return;
  const { trips, feedback, names, retired_models, model } = await save("the erasure", "POST", "erase", { user });
  if (!trips && !names) throw new Error(`The site holds nothing of anyone called “${user}”. Nothing was erased.`);
  byId("erase").reset();
  if (byId("user").value.trim().toLowerCase() === user.toLowerCase()) {
    byId("user").value = "";
    byId("user").oninput();
  }
  toast(`Erased ${counted(trips, "trip")}, ${counted(feedback, "verdict")} and ${counted(names, "taught name")}.${retired_models.length ? ` Model ${model} is now in use.` : ""}`);
}
