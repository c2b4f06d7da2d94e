// The form that asks for a trip.

import { deliver } from "./connection.js";
import { byId, fill, html } from "./dom.js";
import { reveal } from "./plan.js";
import { isAsking, state, update, watch } from "./state.js";
import { loadMap, refresh } from "./sync.js";
import { dismiss } from "./toast.js";
import { labelOf, ownName } from "./words.js";

const MOST_SUGGESTED_STARTS = 300;
const waiting = new Map();
let queue = Promise.resolve();
let suggested = new Map();

export function setUpOrder() {
  byId("order").onsubmit = (event) => {
    event.preventDefault();
    return ask(byId("text").value);
  };
  byId("text").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) byId("order").requestSubmit();
  };
  byId("start").oninput = () => {
    const text = byId("start").value.trim();
    const named = state.places.get(text) ?? state.map?.places.find((place) => !place.namesakes && ownName(place) === text);
    update({ start: suggested.get(text) ?? named?.id ?? null });
    reveal(state.start);
  };
  watch(["map"], suggestStarts);
}

export function chooseStart(id) {
  byId("start").value = labelOf(id);
  update({ start: id, tab: "trip" });
}

/** Asks with what the form holds now. A request that is made while another is pending waits its turn. */
export async function ask(text) {
  if (!byId("start").reportValidity()) return;
  const heading_deg = byId("heading")?.value ? byId("heading").valueAsNumber : null;
  const order = { text, start: state.start ?? byId("start").value.trim(), heading_deg, user: byId("user").value.trim() || null };
  const key = JSON.stringify(order);
  if (waiting.has(key)) return;
  waiting.set(key, text);
  drawWaiting();
  const done = queue.then(() => send(order));
  queue = done.catch(() => {});
  await done.finally(() => waiting.delete(key) && drawWaiting());
}

async function send(order) {
  dismiss();
  const trip = await deliver(`the request “${order.text.slice(0, 80)}”`, "POST", "trips", order).catch((error) => {
    const isUnknownStart = isAsking && error.status === 422 && error.message.includes(order.start);
    throw isUnknownStart ? new Error(`The robot cannot start from “${byId("start").value}”. Pick a start from the list, or on the map.`) : error;
  });
  if (isAsking && !trip.route.every((id) => state.places.has(id))) await loadMap();
  if (byId("start").value.trim() === order.start) update({ start: trip.start });
  await showTrip(trip);
}

export async function showTrip({ id, goal }) {
  update({ tripId: id, tab: "trip" });
  await refresh();
  reveal(state.trip?.corrected?.stops.at(-1) ?? goal);
  byId("trip").scrollIntoView({ block: "nearest" });
}

function drawWaiting() {
  fill(byId("pending"), [...waiting.values()].map((text, turn) => html("p.quiet.clamped", `${turn ? "Next" : "Finding the way"}: “${text}”…`)));
  byId("trip").inert = waiting.size > 0; // so that no press lands on a card that is about to be replaced
}

function suggestStarts() {
  const places = state.map.places.toSorted((a, b) => !a.name - !b.name).slice(0, MOST_SUGGESTED_STARTS);
  suggested = new Map(places.toReversed().map(({ id }) => [labelOf(id), id]));
  fill(byId("starts"), [...suggested.keys()].reverse().map((value) => html("option", { value })));
  if (!state.places.has(state.start)) update({ start: null });
  else if (document.activeElement !== byId("start")) byId("start").value = labelOf(state.start);
}
