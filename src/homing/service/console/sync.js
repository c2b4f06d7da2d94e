// Keeping up with the site, which other people, robots and the command line change too.

import { Unreachable, call } from "./api.js";
import { deliver, keepListening } from "./connection.js";
import { isAsking, isSame, state, update, updateIfNew } from "./state.js";
import { toast } from "./toast.js";

const POLL_MS = 2000;
const ADAPTING_POLL_MS = 500;
const MAP_FRESH_MS = 30_000;
const loaders = [];
let queue = Promise.resolve();
let [timer, mapLoadedMs, lastFault] = [0, 0, null];

/** `load` runs with each refresh while one of these tabs is open. */
export function whileOpen(tabs, load) {
  loaders.push({ tabs, load });
}

export function startSyncing() {
  keepListening();
  return refresh();
}

/** Changes something, and then shows what is stored. `what` names it, should the service be away. */
export async function save(what, method, path, body, headers) {
  const answer = await deliver(what, method, path, body, { headers });
  await refresh();
  return answer;
}

/** One at a time, so that an old answer never replaces a newer one. */
export function refresh() {
  return (queue = queue.then(async () => {
    clearTimeout(timer);
    const startedMs = performance.now();
    const fault = await load().catch((error) => (error instanceof Unreachable ? null : error.message));
    if (fault && fault !== lastFault) toast(fault, { tone: "bad" });
    lastFault = fault;
    const restMs = Math.min(3 * (performance.now() - startedMs), 5 * POLL_MS); // long lists are asked for less often
    timer = setTimeout(poll, Math.max(restMs, state.status?.adaptation.state === "running" ? ADAPTING_POLL_MS : POLL_MS));
  }));
}

function poll() {
  if (document.hidden) timer = setTimeout(poll, POLL_MS);
  else refresh();
}

async function load() {
  const { tripId } = state;
  const [status, trip] = await Promise.all([isAsking ? null : call("GET", "status"), tripId && call("GET", `trips/${tripId}`).catch(ifErased)]);
  if (isMapStale(status)) await loadMap();
  updateIfNew("status", status);
  if (tripId === state.tripId) {
    updateIfNew("trip", trip);
    if (!trip) update({ tripId: null });
  }
  await Promise.all(loaders.filter(({ tabs }) => tabs.includes(state.tab)).map(({ load }) => load()));
}

function ifErased(error) {
  if (error.status !== 403 && error.status !== 404) throw error;
  return null;
}

/** The asking token cannot see the map's revision, and a robot's block lapses without a new one. */
function isMapStale(status) {
  if (!state.map || status?.map_revision !== state.status?.map_revision || status?.visited !== state.status?.visited) return true;
  return Date.now() - mapLoadedMs > MAP_FRESH_MS && (isAsking || state.map.links.some((link) => link.blocked_until));
}

let mapAsSent = null;

export async function loadMap() {
  const sent = await call("GET", "map");
  mapLoadedMs = Date.now();
  if (isAsking && isSame(sent, mapAsSent)) return;
  mapAsSent = sent;
  const map = { ...sent, places: sent.places.map((place) => ({ ...place })) };
  for (const [name, alike] of Map.groupBy(map.places, (place) => place.name)) {
    for (const place of alike) place.namesakes = name !== null && alike.length > 1 ? alike : null;
  }
  const pairs = Map.groupBy(map.links, (link) => JSON.stringify([link.source, link.target].sort()));
  const links = new Map([...pairs].map(([key, ways]) => [key, { ...(ways.find((way) => way.closed) ?? ways[0]), key, isTwoWay: ways.length > 1 }]));
  const places = new Map(map.places.map((place) => [place.id, place]));
  update({ map, places, links, floor: map.floors.includes(state.floor) ? state.floor : (map.places[0]?.floor ?? null) });
}
