// The frame that the floor plan is drawn in: its floor switch, its zoom buttons and its key.

import { button, byId, capitalised, fill, html, svg } from "./dom.js";
import { state, update, wayOf } from "./state.js";
import { floorName } from "./words.js";

const KEYS = "Arrows move between places · Enter clicks · Shift + arrows pan · + − 0 zoom · Page Up, Page Down change floor";
const floors = html("fieldset.segments", { id: "floors", "aria-label": "Floor", hidden: "" });
const ruler = html("span", { id: "ruler" });
const legend = html("span.row");
const empty = html("p.empty", { id: "no-map", hidden: "" }, "The map is empty. It fills in as the robot reports where it has been.");
export const sheet = svg("svg");
export const plan = html("div", { id: "plan", role: "group", "aria-label": "Places", "aria-describedby": "plan-keys" }, sheet);

export function setUpStage(zoom, fit) {
  const corners = svg("svg.icon", { viewBox: "0 0 16 16" }, svg("path", { d: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4" }));
  const buttons = [["+", "Zoom in", () => zoom(1.5)], ["−", "Zoom out", () => zoom(1 / 1.5)], [corners, "Show the whole floor", fit]];
  byId("stage").prepend(
    plan,
    html("p.keys", { id: "plan-keys" }, KEYS),
    html("div.choice", { id: "choice", role: "status", hidden: "" }),
    floors,
    empty,
    html("div.zoom", buttons.map(([face, label, press]) => button("", face, press, { key: label, label }))),
    html("div.key", { id: "key" }, ruler, legend),
  );
}

/** It lists only what this floor has. */
export function drawKey({ places, links }) {
  const kinds = {
    closed: links.some((link) => link.closed),
    restricted: places.some((place) => place.restricted),
    seen: places.some((place) => place.known === "seen"),
    undiscovered: places.some((place) => place.known === "undiscovered"),
  };
  fill(legend, Object.keys(kinds).map((kind) => kinds[kind] && html(`span.${kind}`, capitalised(kind))));
  empty.hidden = state.places.size > 0;
}

export function drawRuler(scale) {
  const decade = 10 ** Math.floor(Math.log10(80 / scale));
  const metres = decade * [5, 2, 1].find((step) => step * decade * scale <= 80.01);
  ruler.textContent = `${+metres.toPrecision(1)} m`;
  ruler.style.width = `${metres * scale}px`;
}

export function drawFloorSwitch() {
  const crossed = new Set(wayOf(state.trip).waypoints.map((waypoint) => waypoint.floor));
  const choices = (state.map?.floors ?? []).toReversed().map((floor) => {
    const attributes = { type: "radio", name: "floor", "data-key": `floor ${floor}`, checked: floor === state.floor ? "" : null };
    const caption = html(`span.${crossed.has(floor) ? "on-route" : ""}`, typeof floor === "number" ? capitalised(floorName(floor)) : floor);
    return html("label", html("input", { ...attributes, onchange: () => update({ floor }) }), caption);
  });
  fill(floors, choices);
  floors.hidden = choices.length < 2;
}
