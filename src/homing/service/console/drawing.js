// Drawing one floor, a route and a flight, in the screen's pixels.

import { svg } from "./dom.js";
import { state } from "./state.js";
import { distance } from "./viewport.js";

/** How far beyond the edge things are drawn, so that a drag does not begin by showing nothing. */
export const OVERDRAW_PX = 400;
const LEAST_SKETCHED_SPACING_PX = 16;

export const line = (points) => (points.length ? `M${points.map((point) => point.map((value) => value.toFixed(1))).join("L")}` : "");

export function drawFloor(layout, view, hasPicture) {
  const near = layout.links.filter(({ from, to }) => view.shows(view.project(from), distance(from, to) * view.scale + OVERDRAW_PX));
  const links = (isKept) => near.filter(isKept).map((link) => [view.project(link.from), view.project(link.to)]);
  const path = (isKept) => links(isKept).map(line).join("");
  const isSketched = !hasPicture && layout.spacing * view.scale >= LEAST_SKETCHED_SPACING_PX;
  return [
    isSketched && drawSketch(layout, view, path((link) => link.isExplored)),
    svg("path.link.chosen", { d: path((link) => link.key === state.link) }),
    svg(`path.link.${isSketched ? "" : "bare"}`, { d: path((link) => link.isExplored && !link.closed) }),
    svg("path.link.unexplored", { d: path((link) => !link.isExplored && !link.closed) }),
    svg("path.link.closed", { d: path((link) => link.closed) }),
    svg("path.link.arrows", { d: links((link) => !link.isTwoWay).map((ends) => chevron(ends, 3)).join("") }),
  ];
}

function drawSketch(layout, view, corridors) {
  const rooms = layout.rooms
    .filter(({ position, size }) => view.shows(view.project(position), size * view.scale + OVERDRAW_PX))
    .map(({ position, size }) => {
      const [[left, top], side] = [view.project(position), Math.max(size * view.scale - 6, 0)];
      return `M${left - side / 2},${top - side / 2}h${side}v${side}h${-side}z`;
    })
    .join("");
  const width = layout.corridor * view.scale;
  return [
    svg("path.walls", { d: corridors, "stroke-width": width + 3 }),
    svg("path.walls.rooms", { d: rooms, "stroke-width": 9 }),
    svg("path.floor", { d: corridors, "stroke-width": width }),
    svg("path.floor.rooms", { d: rooms, "stroke-width": 6 }),
  ];
}

/** Many places as a few paths, which costs far less than an element for each. */
export function drawCrowd(shown) {
  const kinds = Map.groupBy(shown, ([place]) => (place.restricted ? "restricted" : place.known));
  return [...kinds].map(([kind, some]) => svg(`path.crowd.${kind}`, { d: some.map(([, at]) => `${line([at])}h0`).join("") }));
}

export function drawRoute(route, view) {
  const places = route.map((id) => state.places.get(id)).filter(Boolean);
  const steps = places.slice(1).map((place, index) => [places[index], place]);
  const ends = (isHere) =>
    steps
      .filter((step) => step.every((place) => place.floor === state.floor) === isHere)
      .map((step) => step.map((place) => view.project(place.position)));
  return [
    svg("path.way.elsewhere", { d: ends(false).map(line).join("") }),
    svg("path.way", { d: ends(true).map(line).join("") }),
    svg("path.way.chevrons", { d: ends(true).map((step) => chevron(step, 2.4)).join("") }),
  ];
}

function chevron([from, to], size) {
  const length = distance(from, to);
  if (length < 18) return "";
  const [x, y] = [0, 1].map((axis) => (from[axis] + to[axis]) / 2);
  const [dx, dy] = [0, 1].map((axis) => ((to[axis] - from[axis]) * size) / length);
  return line([[x - dx - dy, y - dy + dx], [x + dx, y + dy], [x - dx + dy, y - dy - dx]]);
}

/** Where a flight is at a time, with the index of the last sample before it. */
export function flightAt({ times_s, positions_m, floors }, time) {
  const next = Math.max(times_s.findIndex((each, index) => each >= time || index === times_s.length - 1), 0);
  const index = Math.max(next - 1, 0);
  const share = Math.min((time - times_s[index]) / (times_s[next] - times_s[index] || 1), 1);
  const position = positions_m[index].map((value, axis) => value + share * (positions_m[next][axis] - value));
  return { index, position, floor: floors[next] };
}

export function drawFlight(flights, time, view) {
  const trails = flights.toReversed().map(({ flight, tone }) => {
    const { index, position, floor } = flightAt(flight, time);
    const flown = flight.positions_m.filter((_, sample) => sample <= index && flight.floors[sample] === state.floor);
    return svg(`path.trail.${tone}`, { d: line([...flown, ...(floor === state.floor ? [position] : [])].map((at) => view.project(at))) });
  });
  const { position, floor } = flightAt(flights[0].flight, time);
  const rotors = [-8, 8].flatMap((cx) => [-8, 8].map((cy) => svg("circle", { cx, cy, r: 5 })));
  const body = svg(flights[0].flight.summary.payload_kg ? "rect.parcel" : "rect", { x: -5, y: -5, width: 10, height: 10, rx: 2 });
  const drone = svg("g.drone", { transform: `translate(${view.project(position)})` }, svg("path", { d: "M-8-8 8 8M-8 8 8-8" }), rotors, body);
  return [trails, floor === state.floor && drone];
}
