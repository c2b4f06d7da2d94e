// Asking for a trip, and its result.

import { call } from "./api.js";
import { byId, counted, fill, html, percent, whileBusy } from "./dom.js";
import { describe, judge, modeFor } from "./feedback.js";
import { focusPlace } from "./plan.js";
import { floorOf, labelOf, nameOf, state, update, watch } from "./state.js";
import { refresh } from "./sync.js";
import { dismiss } from "./toast.js";

const MOST_SUGGESTED_STARTS = 500;

export function setUpTrip() {
  const [text, start, user] = ["text", "start", "user"].map(byId);
  user.value = localStorage.getItem("homing-user") ?? "";
  user.oninput = () => localStorage.setItem("homing-user", user.value);
  byId("order").onsubmit = (event) => {
    event.preventDefault();
    const heading_deg = byId("heading").value === "" ? null : byId("heading").valueAsNumber;
    return ask({ text: text.value, start: start.value.trim(), heading_deg, user: user.value.trim() || null });
  };
  text.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byId("order").requestSubmit();
  };
  // Someone who is writing the next order means a click as its start, not as a correction.
  text.oninput = start.onfocus = () => update({ mode: "start" });
  start.oninput = () => {
    const id = state.places.has(start.value) ? start.value : null;
    update({ start: id, floor: floorOf(id) });
  };
  watch(["map"], suggestStarts);
  watch(["trip", "map"], draw);
  draw();
}

export function chooseStart(id) {
  byId("start").value = id;
  update({ start: id, tab: "trip" });
}

export function showTrip(trip) {
  const flight = trip.id === state.trip?.id ? state.flight : null;
  update({ trip, flight, floor: floorOf(trip.goal), mode: modeFor(trip.feedback) });
}

function ask(order) {
  return whileBusy(byId("go"), async () => {
    const trip = await call("POST", "trips", order);
    dismiss();
    await refresh(); // the trip may have discovered places
    update({ start: trip.start });
    showTrip(trip);
    byId("trip").scrollIntoView({ block: "nearest" });
  });
}

function suggestStarts() {
  const places = state.map.places.toSorted((a, b) => !a.name - !b.name).slice(0, MOST_SUGGESTED_STARTS);
  fill(byId("starts"), places.map((place) => html("option", { value: place.id }, place.name)));
}

function draw() {
  const { trip } = state;
  if (!trip) {
    fill(byId("trip"), html("p.empty", "Click a place to start from, and say where to go. If the robot gets it wrong, click the right place."));
    return;
  }
  const tone = trip.sure ? "good" : "warn";
  const metres = trip.waypoints.slice(1).reduce((sum, b, i) => sum + Math.hypot(...["x", "y", "z"].map((axis) => b[axis] - trip.waypoints[i][axis])), 0);
  const card = html(
    "div.card",
    html("p.quiet.clamped", `Trip ${trip.id}${trip.user ? `, ${trip.user}` : ""}: “${trip.text}”`),
    html("div.row.spread", html("h2", trip.stops.length ? trip.stops.map(labelOf).join(" › ") : "No trip"), html(`span.badge.${tone}`, `${percent(trip.confidence)} · ${trip.sure ? "Sure" : "Not sure"}`)),
    meter(trip.confidence, tone),
    [trip.reason, trip.question].filter(Boolean).map((sentence) => html("p", sentence)),
    html("p.quiet.route", html("b", `${metres.toFixed(0)} m, ${counted(trip.route.length - 1, "step")}: `), trip.route.map(nameOf).join(" › ")),
    verdictPart(trip),
    trip.alternatives.length > 0 && html("div.part", html("h3", "Or did you mean"), trip.alternatives.map((other) => alternative(trip, other))),
  );
  fill(byId("trip"), card);
}

function meter(share, tone) {
  return html(`div.meter.${tone}`, { "aria-hidden": true }, html("div", { style: { width: `${100 * share}%` } }));
}

/** Each state's buttons share their keys, so that the focus survives the change from one to the next. */
function verdictPart(trip) {
  const outcome = describe(trip);
  const button = (selector, key, text, onclick) => html(selector, { "data-key": key, onclick }, text);
  const point = button("button", "second", "Point at it", () => {
    update({ mode: "correct", floor: floorOf(trip.goal) });
    focusPlace(trip.goal);
  });
  if (!outcome) {
    return html(
      "div.part",
      html("h3", "Right place? If not, click the right one on the map."),
      html(
        "div.row.wrap",
        button("button.primary.grow", "first", "Yes, right", () => judge(trip, { ok: true })),
        point,
        button("button", "third", "Just wrong", () => judge(trip, { ok: false })),
      ),
    );
  }
  const { text, start, heading_deg, user } = trip;
  const effect = trip.feedback.waiting ? "It waits until the robot finds a route there." : "It counts from the next trip on.";
  return html(
    "div.part",
    html(`p.note.${outcome.tone}`, html("b", `${outcome.text}. `), effect),
    html(
      "div.row.wrap",
      button("button.primary.grow", "first", "Ask again", () => ask({ text, start, heading_deg, user })),
      point,
      button("button", "third", "Undo", () => judge(trip, null)),
    ),
  );
}

function alternative(trip, { place, confidence }) {
  const attributes = { "data-key": `or ${place}`, "aria-label": `I meant ${labelOf(place)}`, onclick: () => judge(trip, { goal: place }) };
  return html(
    "div.row.alternative",
    html("span.grow", labelOf(place)),
    meter(confidence, "warn"),
    html("span.quiet", percent(confidence)),
    html("button.small", attributes, "This one"),
  );
}
