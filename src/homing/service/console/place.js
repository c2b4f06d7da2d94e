// One place's card: its names, what it sees, and its links.

import { call } from "./api.js";
import { button, byId, confirmed, dotted, fill, html, onSubmit } from "./dom.js";
import { edit, linkRow, restrictionButton } from "./mapping.js";
import { chooseStart } from "./order.js";
import { state, update, updateIfNew, watch } from "./state.js";
import { refresh } from "./sync.js";
import { taughtRow } from "./taught.js";
import { floorName, labelOf } from "./words.js";

const KNOWN = { visited: ["good", "Visited"], seen: ["warn", "Only seen"], undiscovered: ["", "Undiscovered"] };
const details = (id) => call("GET", `place?at=${encodeURIComponent(id)}`);
let basis = null; // the place, and the stored name that the field started from

export function setUpPlace() {
  watch(["inspected", "map", "taught", "sights"], draw);
  watch(["inspected", "map"], loadSights);
  onSubmit(byId("naming"), rename);
  onSubmit(byId("aliasing"), async () => {
    const alias = byId("alias").value.trim();
    await edit(`Added the alias “${alias}”.`, "aliases", { place: state.inspected, add: [alias] });
    byId("aliasing").reset();
  });
}

async function loadSights() {
  const id = state.inspected;
  const place = state.places.has(id) && (await details(id).catch(() => null));
  if (place && id === state.inspected) updateIfNew("sights", { id, sees: place.sees });
}

async function rename() {
  const [{ id, name: seen }, name] = [basis, byId("name").value.trim()];
  const stored = await details(id).then((place) => place.name ?? "", () => seen); // saving will tell of an outage
  if (stored !== seen) {
    basis = { id, name: stored };
    if (name === seen) byId("name").value = stored;
    await refresh();
    throw new Error(`Not saved: someone has just ${stored ? `named this place “${stored}”` : "removed this place's name"}.${name === seen ? "" : " Save again to replace that."}`);
  }
  const named = await edit(name ? `Saved the name “${name}”.` : "It has the map's own name again.", "names", { place: id, name: name || null });
  if (id === state.inspected) startFrom(named);
}

function startFrom({ id, name }) {
  basis = { id, name: name ?? "" };
  byId("name").value = basis.name;
}

function draw() {
  const place = state.places.get(state.inspected);
  byId("place").hidden = !place;
  if (!place) return;
  const { id, aliases, floor, position } = place;
  if (basis?.id !== id) byId("aliasing").reset();
  if (basis?.id !== id || byId("name").value === basis.name) startFrom(place); // but never over what is being typed
  const [tone, known] = place.restricted ? ["bad", "Restricted"] : KNOWN[place.known];
  const sees = state.sights?.id === id ? state.sights.sees : [];
  const taught = state.taught?.filter((entry) => entry.place === id) ?? [];
  const links = [...state.links.values()].filter((link) => link.source === id || link.target === id);
  byId("place-title").textContent = labelOf(id);
  fill(byId("place-state"), html(`span.badge.${tone}`, known), button("small", "✕", () => update({ inspected: null }), { label: "Close this card" }));
  fill(
    byId("place-facts"),
    html("p.quiet", dotted(id, floorName(floor), `${position.map((value) => +value.toFixed(2)).join(", ")} m`)),
    sees.length > 0 && html("ul.chips.sights", { tabindex: 0, "aria-label": "What it sees" }, sees.map((text) => html("li", text))),
    html("div.row.wrap", button("small", "Start a trip here", () => (chooseStart(id), byId("text").focus())), restrictionButton(place), button("small", "Delete", () => remove(id))),
  );
  const drop = (alias) => edit(`Removed the alias “${alias}”.`, "aliases", { place: id, remove: [alias] });
  fill(byId("aliases"), aliases.map((alias) => html("li.row", alias, button("small", "✕", () => drop(alias), { key: alias, label: `Remove the alias ${alias}` }))));
  fill(
    byId("place-lists"),
    taught.length > 0 && html("div.part", html("h3", "Taught names"), html("ul.list", taught.map(taughtRow))),
    links.length > 0 && html("div.part", html("h3", "Links"), html("ul.list", links.map((link) => linkRow(link, labelOf(link.source === id ? link.target : link.source))))),
  );
}

async function remove(id) {
  const label = labelOf(id);
  if (await confirmed(`Delete ${label}?`, `Its links go with it. “homing place restore” brings it back, by its id: ${id}.`, "Delete")) {
    await edit(`Deleted ${label}.`, `places?id=${encodeURIComponent(id)}`, undefined, "DELETE");
  }
}
