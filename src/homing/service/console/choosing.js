// Choosing a place, from a list or on the map. A click on the map only proposes: a second press decides.

import { button, byId, counted, dotted, fill, html, matches, showDialog } from "./dom.js";
import { focusPlace } from "./plan.js";
import { isAsking, state, update, watch } from "./state.js";
import { floorName, labelOf, ownName, shortId } from "./words.js";

const MOST_LISTED = 60;
const collator = new Intl.Collator("en", { numeric: true });

export function setUpChoosing() {
  watch(["choice"], draw);
  watch(["tab", "tripId"], cancel);
  addEventListener("keydown", (event) => event.key === "Escape" && !event.target.closest("dialog") && cancel());
}

const cancel = () => state.choice?.resolve(null);

/** Gives the place's id, or null. Someone who asks gets the list first, and the operator the map. */
export async function choosePlace(question, verb, near) {
  cancel();
  const listed = isAsking && state.map.places.some(ownName) ? await chooseFromList(question, "Point on the map") : undefined;
  if (listed !== undefined) return listed;
  const opener = document.activeElement;
  const chosen = new Promise((resolve) => update({ choice: { question, verb, place: null, resolve } }));
  const { resolve } = state.choice;
  byId("stage").scrollIntoView({ block: "nearest" });
  focusPlace(near);
  const id = await chosen;
  if (state.choice?.resolve === resolve) update({ choice: null });
  opener.focus();
  return id;
}

/** Gives an id, null for Cancel, or undefined for the other way out. */
export async function chooseFromList(question, otherWay) {
  const list = html("ul.list.choices");
  let chosen = null;
  const take = (id) => {
    chosen = id;
    list.closest("dialog").close();
  };
  const search = html("input", { type: "search", autocomplete: "off", oninput: () => fill(list, placeRows(search.value, take)) });
  search.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    list.querySelector("button")?.focus();
  };
  fill(list, placeRows("", take));
  const ways = html("div.row.end", otherWay && button("", otherWay, () => take(undefined)), html("button", "Cancel"));
  await showDialog(question, html("label", "Search", search), list, ways);
  return chosen;
}

/** The places that match, named ones first. */
export function placeRows(search, take) {
  const found = state.map.places
    .filter((place) => (!isAsking || ownName(place)) && matches(search, place.id, place.name, ...place.aliases))
    .sort((a, b) => !a.name - !b.name || collator.compare(a.name ?? a.id, b.name ?? b.id));
  const rows = found.slice(0, MOST_LISTED).map(({ id, name, floor, namesakes }) => {
    const details = dotted(!isAsking && name && !namesakes && name !== id && shortId(id), state.map.floors.length > 1 && floorName(floor));
    return html("li", button("entry", html("span.row.spread", html("span", labelOf(id)), " ", html("span.quiet", details)), () => take(id), { key: `place ${id}` }));
  });
  const more = found.length - rows.length;
  const note = more ? `${counted(more, "more place")}. Search to narrow them.` : !found.length && "No place matches.";
  return [rows, note && html("li.empty", note)];
}

function draw() {
  byId("choice").hidden = !state.choice;
  if (!state.choice) return;
  const { question, verb, place, resolve } = state.choice;
  const search = async () => {
    const id = await chooseFromList(question);
    if (id) resolve(id);
  };
  fill(
    byId("choice"),
    html("p.grow", place ? html("b", `${labelOf(place)}?`) : [html("b", question), " Pick it on the map."]),
    place ? button("small.primary", verb, () => resolve(place)) : button("small", "List", search),
    button("small", "Cancel", cancel),
  );
}
