// The names and flags on the map. Each is a target for a click, so none lies on another, or on a named place.

import { capitalised, percent, svg } from "./dom.js";
import { isAsking, standingOn, state, stopInDoubt, wayOf } from "./state.js";
import { floorName, ownName, shortId, stretchesOf } from "./words.js";

const MOST_LABELS = 250;
const LONGEST_LABEL = 26;
const CELL_PX = 3;
const FONT = getComputedStyle(document.documentElement).fontFamily;
const ruler = document.createElement("canvas").getContext("2d");
const widths = new Map();

/** The places that stand out, each with a tone and a caption. Later ones replace earlier ones. */
export function marks() {
  const { trip, start, inspected, choice, tab } = state;
  const marked = new Map();
  const mark = (id, tone, caption, floor) => marked.set(id, { tone, caption, floor });
  if (trip && tab === "trip") {
    const way = wayOf(trip);
    if (!isAsking && stopInDoubt(trip) !== undefined) for (const { place, confidence } of trip.alternatives) mark(place, "warn", `Or ${percent(confidence)}`);
    trip.stops.forEach((place, stop) => standingOn(trip, stop) && standingOn(trip, stop).goal !== place && mark(place, "bad", "Wrong"));
    mark(trip.start, "", "Start");
    way.stops.forEach((place, stop) => mark(place, standingOn(trip, stop) ? "good" : "info", way.stops.length > 1 ? `Stop ${stop + 1}` : "Goal"));
    for (const { kind, from, to } of stretchesOf(way.waypoints).filter(({ from, to }) => from.floor !== to.floor)) {
      if (!to.is_stop) mark(to.place, "info", `‹ From ${floorName(from.floor)}`, from.floor);
      mark(from.place, "info", `${kind === "level" ? "On" : capitalised(kind)} to ${floorName(to.floor)} ›`, to.floor);
    }
  }
  if (tab === "trip" && start !== null && start !== trip?.start) mark(start, "", trip ? "Next start" : "Start");
  if (tab !== "trip" && inspected !== null) mark(inspected, "info", "Shown");
  if (choice?.place) mark(choice.place, "good", "This one?");
  return marked;
}

/** `shown` holds each place in view, with where it is. */
export function drawLabels(layout, view, shown, marked) {
  const space = new Space();
  const flags = shown
    .filter(([place]) => marked.has(place.id))
    .map(([place, [x, y]]) => {
      const { tone, caption } = marked.get(place.id);
      const width = widthOf(caption, "600 11px") + 14;
      const left = Math.max(Math.min(x - width / 2, view.width - width - 2), 2);
      const box = { x: left, y: y - 30, width, height: 18 };
      space.take(box);
      return svg(`g.flag.${tone}`, { "data-label": place.id }, svg("rect", { ...box, rx: 9 }), svg("text", { x: left + width / 2, y: y - 17 }, caption));
    });
  for (const [place, [x, y]] of shown) if (place.name || marked.has(place.id)) space.take({ x: x - 3, y: y - 3, width: 6, height: 6 });
  const spacingPx = layout.spacing * view.scale;
  const typePx = spacingPx < 64 ? 10.5 : 12;
  const rank = ([place]) => (marked.has(place.id) ? 0 : place.name ? 1 : 2);
  const names = [];
  for (const [place, [x, y]] of shown.toSorted((a, b) => rank(a) - rank(b))) {
    const id = isAsking ? ownName(place) : shortId(place.id);
    const text = shortened(place.name ? (isAsking ? id : place.name) : (layout.exits.get(place.id) ?? (spacingPx > 120 ? id : "") ?? ""));
    if (!text || names.length >= MOST_LABELS) continue;
    const rows = widthOf(text, `${typePx}px`) > 0.95 * spacingPx ? halved(text) : [text];
    const [width, height, gap] = [Math.max(...rows.map((row) => widthOf(row, `${typePx}px`))), rows.length * typePx + 2, marked.has(place.id) ? 10 : 7];
    const corners = [[x - width / 2, y + gap], [x - width / 2, y - gap - height], [x + gap, y - height / 2], [x - gap - width, y - height / 2]];
    const box = corners.map(([x, y]) => ({ x, y, width, height })).find((each) => space.isFree(each));
    if (!box) continue;
    space.take(box);
    const lines = rows.map((row, i) => svg("text", { x: box.x + width / 2, y: box.y + (i + 1) * typePx - 1 }, row));
    names.push(svg(`g.name.${place.name && place.known === "visited" ? "" : "minor"}`, { "data-label": place.id }, svg("rect", box), lines));
  }
  return [svg("g", { "font-size": typePx }, names), flags];
}

/** Which of the screen's small cells are in use. */
class Space {
  #taken = new Set();

  isFree(box) {
    return this.#everyCell(box, (cell) => !this.#taken.has(cell));
  }

  take(box) {
    this.#everyCell(box, (cell) => this.#taken.add(cell));
  }

  #everyCell({ x, y, width, height }, holds) {
    for (let row = Math.floor(y / CELL_PX); row * CELL_PX < y + height; row++) {
      for (let column = Math.floor(x / CELL_PX); column * CELL_PX < x + width; column++) if (!holds(row * 8192 + column)) return false;
    }
    return true;
  }
}

/** Two rows, split at the space nearest the middle. */
function halved(text) {
  const spaces = [...text.matchAll(/ /g)].map(({ index }) => index);
  const [split] = spaces.sort((a, b) => Math.abs(2 * a - text.length) - Math.abs(2 * b - text.length));
  return split ? [text.slice(0, split), text.slice(split + 1)] : [text];
}

const shortened = (text) => (text.length > LONGEST_LABEL ? `${[...text].slice(0, LONGEST_LABEL - 1).join("")}…` : text);

function widthOf(text, font) {
  const key = `${font} ${text}`;
  if (!widths.has(key)) {
    ruler.font = `${font} ${FONT}`;
    widths.set(key, ruler.measureText(text).width);
  }
  return widths.get(key);
}
