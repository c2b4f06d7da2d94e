// A map has only places and links. This works out a sketch of one floor from them.

import { distance } from "./viewport.js";

const WIDEST_CORRIDOR_M = 1.8;
const WIDEST_ROOM_M = 4.4;

export function layOut({ map, places: byId, links: allLinks, floor }) {
  const places = map.places.filter((place) => place.floor === floor);
  const links = [];
  const exits = new Map(); // the kind of link by which a place leaves this floor
  for (const link of allLinks.values()) {
    const [source, target] = [byId.get(link.source), byId.get(link.target)];
    if (source.floor === floor && target.floor === floor) {
      const isExplored = source.known === "visited" || (link.isTwoWay && target.known === "visited");
      links.push({ ...link, from: source.position, to: target.position, isExplored });
    } else if (link.kind !== "level") exits.set(source.id, link.kind).set(target.id, link.kind);
  }
  const lengths = links.map((link) => distance(link.from, link.to)).sort((a, b) => a - b);
  const spacing = Math.max(lengths[lengths.length >> 1] ?? 5, 0.1);
  const corridor = Math.min(0.65 * spacing, WIDEST_CORRIDOR_M);
  const rooms = roomsAround(places, Math.min(0.86 * spacing, WIDEST_ROOM_M)).filter((room) => room.size > corridor);
  return { floor, places, links, exits, rooms, corridor, spacing, margin: Math.min(spacing, WIDEST_ROOM_M) / 2 };
}

/** A square for each visited place with a name, as large as the places beside it allow. */
function roomsAround(places, largest) {
  const cellOf = ([x, y]) => [Math.floor(x / (1.2 * largest)), Math.floor(y / (1.2 * largest))];
  const cells = Map.groupBy(places, (place) => String(cellOf(place.position)));
  return places
    .filter((place) => place.name && place.known === "visited")
    .map(({ position }) => {
      const [column, row] = cellOf(position);
      const near = [-1, 0, 1].flatMap((i) => [-1, 0, 1].flatMap((j) => cells.get(`${column + i},${row + j}`) ?? []));
      const gaps = near
        .filter((other) => other.position !== position)
        .map((other) => Math.max(...[0, 1].map((axis) => Math.abs(other.position[axis] - position[axis]))));
      return { position, size: gaps.reduce((size, gap) => Math.min(size, 0.86 * gap), largest) };
    });
}
