// A trip's card: where the robot will go and why, its question, and what was said of it.

import { button, byId, capitalised, fill, html, percent } from "./dom.js";
import { accept, correct, describe, judge, undo } from "./feedback.js";
import { ask } from "./order.js";
import { isAsking, isJudged, needsName, standingOn, state, stopInDoubt, watch, wayOf } from "./state.js";
import { directionsOf, inWords, labelOf, withoutIds } from "./words.js";

const WORTH_OFFERING = 0.1;

export function setUpTrip() {
  watch(["trip", "map"], draw);
  draw();
}

function draw() {
  const { trip } = state;
  if (!trip) return fill(byId("trip"), !isAsking && html("p.empty", "Click a place to start from, and say where to go."));
  const doubt = stopInDoubt(trip);
  const body = needsName(trip) ? nameForm(trip) : isAsking && doubt !== undefined ? question(trip, doubt) : answer(trip, doubt);
  const number = !isAsking && `Trip ${trip.id}${trip.user ? `, ${trip.user}` : ""}: `;
  fill(byId("trip"), html("div.card", html("p.quiet.clamped", number, `“${trip.text}”`), body));
}

function nameForm(trip) {
  const name = html("input", { required: "", maxlength: 100, pattern: ".*\\S.*", autocomplete: "off", "data-key": "name" });
  const onsubmit = (event) => {
    event.preventDefault();
    byId("user").value = name.value.trim();
    byId("user").dispatchEvent(new Event("input"));
    return ask(trip.text);
  };
  return [
    html("h2", "Who is asking?"),
    html("p", `Where “${trip.asked.find((stop) => stop.is_personal).words}” is depends on who you are.`),
    html("form.row.bottom", { onsubmit }, html("label.grow", "Name", name), html("button.primary", "Continue")),
  ];
}

/** The robot's own guess first. */
function optionsFor({ place, confidence, alternatives }) {
  return [[place, confidence], ...alternatives];
}

function question(trip, stop) {
  const { words } = trip.asked[stop];
  const options = optionsFor(trip.asked[stop]).flatMap(([id, chance]) => (chance >= WORTH_OFFERING && state.places.has(id) ? [id] : []));
  const names = options.map(inWords);
  const choice = names.length > 1 ? `${names.slice(0, -1).join(", ")} or ${names.at(-1)}?` : `Do you mean ${names[0]}?`;
  return [
    html("h2", names.length ? capitalised(choice) : words ? `Where is “${words}”?` : "Where should I go?"),
    trip.stops.length > 1 && html("p", `This is about stop ${stop + 1} of ${trip.stops.length}, “${words}”.`),
    html("p.quiet", "The robot is not sure, and learns from your answer."),
    html(
      "div.stack",
      options.map((goal, index) => button("primary", capitalised(names[index]), () => judge(trip, stop, { goal }))),
      button(options.length ? "" : "primary", options.length ? "Somewhere else" : "Choose the place", () => correct(trip, stop)),
    ),
  ];
}

function answer(trip, doubt) {
  const way = wayOf(trip);
  const isOpen = trip.stops.length > 0 && !isJudged(trip);
  const isRejected = trip.stops.some((_, stop) => standingOn(trip, stop)?.verdict === "wrong");
  const title = way.stops.map(labelOf).join(" › ") || (isRejected ? "Not there" : trip.corrected ? "No open route" : "No trip");
  const sureness = `${isAsking ? "" : `${percent(trip.confidence)} · `}${trip.sure ? "Sure" : "Not sure"}`;
  const directions = directionsOf(way);
  return [
    html("div.row.spread", html("h2", isAsking ? capitalised(title) : title), isOpen && !trip.corrected && html(`span.badge.${trip.sure ? "good" : "warn"}`, sureness)),
    !trip.corrected && (trip.sure || !isAsking || !trip.feedback.verdict) && html("p", isAsking ? withoutIds(trip.reason, trip.route.concat(mentioned(trip))) : trip.reason),
    trip.question && !trip.feedback_history.length && (!isAsking || !isOpen) && html("p", html("b", trip.question)),
    way.stops.length > 0 && html("p.quiet", directions.length ? `From ${inWords(trip.start)}:` : "The robot is there already."),
    directions.length > 0 && html("ol.directions", directions.map((step) => html("li", step))),
    trip.stops.length > 1 && html("ol.part.stops", trip.asked.map((_, stop) => stopRow(trip, stop))),
    (trip.stops.length > 0 || !isAsking) && verdicts(trip, isOpen),
    !isAsking && alternatives(trip, doubt),
  ];
}

/** A trip that is cut off has no stops, and only its reason says where it was to go. */
const mentioned = (trip) => (trip.stops.length ? [] : [...state.places.keys()].filter((id) => trip.reason.toLowerCase().includes(id.toLowerCase())));

function stopRow(trip, stop) {
  const [record, which] = [standingOn(trip, stop), `stop ${stop + 1}`];
  const outcome = record && describe(trip, record);
  return html(
    "li.row",
    html("p.grow", html("b", `${stop + 1}. ${labelOf(record?.goal ?? trip.stops[stop])} `), outcome && html(`span.badge.${outcome.tone}`, outcome.text.split(" to ")[0])),
    record && button("small", "Undo", () => undo(trip, record), { key: `undo ${stop}`, label: `Undo ${which}` }),
    button("small", "Change", () => correct(trip, stop), { key: `change ${stop}`, label: `Change ${which}` }),
  );
}

function verdicts(trip, isOpen) {
  const record = trip.stops.length < 2 && standingOn(trip, 0);
  const outcome = record && describe(trip, record);
  const effect = record?.overruled ?? (record?.waiting ? "It waits until the robot finds a route there." : isAsking ? "Thank you." : "It counts from the next trip on.");
  const isSingle = trip.stops.length < 2;
  return html(
    "div.part",
    outcome && html(`p.note.${outcome.tone}`, html("b", `${outcome.text}. `), effect),
    isOpen && html("h3", isSingle ? "Is that the right place?" : "Are those the right stops?"),
    html(
      "div.row.wrap",
      isOpen ? button(trip.sure ? "primary.grow" : "grow", "Yes, right", () => accept(trip)) : button("primary.grow", "Ask again", () => ask(trip.text)),
      isSingle && button("", trip.stops.length ? "Somewhere else" : "Choose a place", () => correct(trip, 0), { key: "correct" }),
      isSingle && isOpen && button("", "Just wrong", () => judge(trip, 0, { ok: false })),
      record && button("", "Undo", () => undo(trip, record)),
    ),
  );
}

function alternatives(trip, doubt) {
  const stop = doubt ?? trip.stops.length - 1;
  const others = (trip.asked[stop]?.alternatives ?? []).filter(([place]) => state.places.has(place) && place !== standingOn(trip, stop)?.goal);
  const rows = others.map(([goal, chance]) =>
    html(
      "div.row",
      html("span.grow", labelOf(goal)),
      html("span.quiet", percent(chance)),
      button("small", "This one", () => judge(trip, stop, { goal }), { key: `or ${goal}`, label: `This one: ${labelOf(goal)}` }),
    ),
  );
  return rows.length > 0 && html("div.part", html("h3", trip.stops.length > 1 ? `Or, for stop ${stop + 1}` : "Or did you mean"), rows);
}
