// Places, floors and routes in words.

import { capitalised } from "./dom.js";
import { isAsking, state } from "./state.js";
import { distance } from "./viewport.js";

const isCode = (id) => /^[0-9a-f-]{24,}$/.test(id); // as Matterport's ids are
export const shortId = (id) => (isCode(id) ? `${id.slice(0, 6)}…` : id);
export const floorName = (floor) => (/floor|level|ground|basement/i.test(floor) ? floor : `floor ${floor}`);

/** An id that somebody chose counts as a name. */
export const ownName = ({ id, name, has_generated_id }) => (name ?? (has_generated_id || isCode(id) ? null : id))?.replaceAll("_", " ");

/** A place as a visitor would know it, told apart from others of its name. */
export function inWords(id) {
  const place = state.places.get(id);
  return place ? (place.words ??= describe(place)) : "a place that is no longer on the map";
}

function describe(place) {
  const name = ownName(place);
  if (name && !place.namesakes) return name;
  const floor = state.map.floors.length > 1 ? ` on ${floorName(place.floor)}` : "";
  if (name && place.namesakes.every((other) => other === place || other.floor !== place.floor)) return name + floor;
  const landmarks = state.map.places.filter((other) => other.name && !other.namesakes && other.floor === place.floor);
  const landmark = best(landmarks, (other) => distance(other.position, place.position));
  return `${name ?? "a spot"}${landmark ? ` near ${ownName(landmark)}` : floor}`;
}

/** For the operator, the id tells places of one name apart. */
export function labelOf(id) {
  if (isAsking) return inWords(id);
  const place = state.places.get(id);
  return place?.namesakes ? `${place.name} (${shortId(id)})` : (place?.name ?? shortId(id));
}

/** The service's sentences call a place by its id when it has no name. */
export function withoutIds(sentence, ids) {
  return ids.reduce((text, id) => {
    const called = state.places.get(id)?.name ?? id;
    const whole = new RegExp(`(?<![\\p{L}\\p{N}_])${called.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(?![\\p{L}\\p{N}_])`, "giu");
    return called === id || called.includes("_") ? capitalised(text.replace(whole, () => inWords(id))) : text;
  }, sentence);
}

/** A route's stretches: each is on the level, in a lift or on stairs, and none runs past a stop. */
export function stretchesOf(waypoints) {
  const stretches = [];
  waypoints.slice(1).forEach((to, index) => {
    const from = waypoints[index];
    if (stretches.at(-1)?.kind !== from.next_link || from.is_stop) stretches.push({ kind: from.next_link, from, metres: 0 });
    const stretch = stretches.at(-1);
    Object.assign(stretch, { to, metres: stretch.metres + Math.hypot(to.x - from.x, to.y - from.y) });
  });
  return stretches;
}

export function directionsOf({ waypoints }) {
  return stretchesOf(waypoints).map(({ kind, from, to, metres }) => {
    const floor = from.floor === to.floor ? "" : ` to ${floorName(to.floor)}`;
    if (kind !== "level") return `Take the ${kind}${floor}${to.is_stop ? `, and stop at ${inWords(to.place)}` : ""}`;
    return `Go ${Math.max(Math.round(metres), 1)} m${floor && `${floor},`} to ${to.is_stop || !to.next_link ? inWords(to.place) : `the ${to.next_link}`}`;
  });
}

export function best(items, cost) {
  let [winner, least] = [undefined, Infinity];
  for (const item of items) {
    const value = cost(item);
    if (value < least) [winner, least] = [item, value];
  }
  return winner;
}
