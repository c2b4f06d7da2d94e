// The map's view: what is closed or restricted, adding a place, and finding one.

import { placeRows } from "./choosing.js";
import { button, byId, fill, html, localTime, onSubmit } from "./dom.js";
import { reveal } from "./plan.js";
import { state, update, watch } from "./state.js";
import { save } from "./sync.js";
import { toast } from "./toast.js";
import { labelOf } from "./words.js";

const MOST_LISTED = 100;
const CLOSED_BY = { map: "Closed in the map", operator: "Closed by the operator", robot: "A robot found it blocked" };

export function setUpMapping() {
  byId("search").oninput = drawPlaces;
  watch(["map"], drawPlaces);
  watch(["map"], drawClosures);
  watch(["map", "link"], drawLink);
  watch(["tab"], () => update({ link: null }));
  watch(["tab"], markSpot);
  byId("adding").ontoggle = byId("add").oninput = markSpot;
  onSubmit(byId("add"), add);
}

export function pickOnMap({ place, link, spot }) {
  if (state.tab === "map" && byId("adding").open) {
    ["x", "y"].forEach((axis, index) => (byId(axis).value = spot[index].toFixed(2)));
    markSpot();
  } else if (link && state.tab === "map") {
    update({ link: link.key, inspected: null });
    byId("link").scrollIntoView({ block: "nearest" });
  } else if (place) inspect(place.id);
}

function inspect(id) {
  update({ tab: "map", inspected: id, link: null });
  reveal(id);
  byId("place-title").scrollIntoView({ block: "nearest" });
}

/** Changes the map, and says all that the change did. */
export async function edit(done, path, body, method = "POST") {
  const answer = await save(`the change to the map (${done.slice(0, -1)})`, method, path, body);
  const notes = answer?.notes ?? [];
  toast([done, ...notes].join(" "), { tone: notes.length ? "warn" : "" });
  return answer;
}

export function linkRow({ key, source, target, kind, closed, closed_by, blocked_until }, title = `${labelOf(source)} – ${labelOf(target)}`) {
  const [verb, between] = [closed ? "Reopen" : "Close", `the link between ${labelOf(source)} and ${labelOf(target)}`];
  const toggle = () => edit(`${closed ? "Reopened" : "Closed"} ${between}.`, "closures", { one: source, other: target, closed: !closed });
  const why = closed && `${CLOSED_BY[closed_by] ?? "Closed"}${blocked_until ? `, until ${localTime(blocked_until)}` : ""}`;
  const text = html("div.grow", html("p", title, kind !== "level" && `, by ${kind}`), why && html("p.fault", why));
  return html("li.row", text, button("small", verb, toggle, { key: `${verb} ${key}`, label: `${verb} ${between}` }));
}

export function restrictionButton({ id, restricted }) {
  const [verb, done] = restricted ? ["Allow", `Routes may enter ${labelOf(id)} again.`] : ["Restrict", `No route will enter ${labelOf(id)}.`];
  return button("small", verb, () => edit(done, "restrictions", { place: id, restricted: !restricted }), { key: `${verb} ${id}`, label: `${verb} ${labelOf(id)}` });
}

function drawLink() {
  const link = state.links.get(state.link);
  byId("link").hidden = !link;
  if (link) fill(byId("link"), linkRow(link));
}

function drawClosures() {
  const restrictedRow = (place) => html("li.row", html("div.grow", html("p", labelOf(place.id)), html("p.fault", "Restricted")), restrictionButton(place));
  const links = [...state.links.values()].filter((link) => link.closed).sort((a, b) => (a.closed_by === "map") - (b.closed_by === "map"));
  const places = state.map.places.filter((place) => place.restricted);
  const rows = [...links.slice(0, MOST_LISTED).map((link) => linkRow(link)), ...places.slice(0, MOST_LISTED).map(restrictedRow)];
  const more = links.length + places.length - rows.length;
  fill(byId("closures"), rows, !rows.length && html("li.quiet", "Nothing. Click a link on the map to close it."), more > 0 && html("li.quiet", `${more} more are on the map.`));
}

function drawPlaces() {
  const open = (id) => {
    inspect(id);
    byId("place-title").focus();
  };
  fill(byId("places"), placeRows(byId("search").value, open));
}

function markSpot() {
  const spot = ["x", "y"].map((axis) => byId(axis).valueAsNumber);
  update({ spot: state.tab === "map" && byId("adding").open && spot.every(Number.isFinite) ? spot : null });
}

async function add() {
  const name = byId("new-name").value.trim();
  const { id } = await edit(`Added “${name}”.`, "places", { name, position: state.spot, floor: state.floor });
  byId("add").reset();
  byId("adding").open = false;
  inspect(id);
}
