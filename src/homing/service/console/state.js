// Everything that a page shows. Views watch the parts that they draw.

export const SURE = 0.7;
export const isAsking = document.body.classList.contains("asking");

export const state = {
  tab: "trip",
  status: null,
  map: null,
  places: new Map(),
  links: new Map(), // one for both directions
  floor: null,
  start: null,
  tripId: null,
  trip: null,
  choice: null, // a place is being chosen on the map
  inspected: null,
  link: null,
  spot: null, // where a new place is to be
  sights: null,
  taught: null,
  troubles: null,
  history: null,
  olderThan: null,
  users: null,
  flight: null,
  flightTime: 0,
};

const watchers = [];

export function watch(keys, redraw) {
  watchers.push({ keys, redraw });
}

export function update(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const { keys, redraw } of watchers) if (keys.some((key) => changed.includes(key))) redraw();
}

/** Redraws nothing if the service sent the same again. */
export function updateIfNew(key, value) {
  if (!isSame(state[key], value)) update({ [key]: value });
}

export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const floorOf = (id) => state.places.get(id)?.floor ?? state.floor;

export const standingOn = (trip, stop) => trip.feedback_history.find((each) => each.stop === stop && each.state === "standing" && each.verdict);
export const isJudged = (trip) => trip.stops.every((_, stop) => standingOn(trip, stop));
export const needsName = (trip) => !trip.user && trip.asked.some((stop) => stop.is_personal);

/** Of the stops that the robot is unsure of and nobody has judged, the index of the worst. */
export function stopInDoubt(trip) {
  const open = [...trip.asked.keys()].filter((stop) => trip.asked[stop].confidence < SURE && !standingOn(trip, stop));
  return open.sort((a, b) => trip.asked[a].confidence - trip.asked[b].confidence || b - a)[0];
}

/** The stops and route, as corrected. Someone who asks is shown a question, and not a guess. */
export function wayOf(trip) {
  const isHidden = !trip || needsName(trip) || (isAsking && stopInDoubt(trip) !== undefined);
  return isHidden ? { stops: [], route: [], waypoints: [] } : (trip.corrected ?? trip);
}
