// The words that most often leave the robot unsure, or send it wrong.

import { call } from "./api.js";
import { button, byId, counted, dotted, fill, html } from "./dom.js";
import { showTrip } from "./order.js";
import { state, updateIfNew, watch } from "./state.js";
import { whileOpen } from "./sync.js";
import { teach, teachElsewhere } from "./taught.js";
import { labelOf } from "./words.js";

export function setUpAttention() {
  whileOpen(["attention"], async () => updateIfNew("troubles", (await call("GET", "troubles?count=30")).troubles));
  watch(["troubles", "map"], draw);
}

function draw() {
  if (!state.troubles) return;
  fill(byId("troubles"), state.troubles.length ? state.troubles.map(row) : html("li.empty", "Nothing needs attention."));
}

function row(trouble) {
  const { words, user, count, wrong, trip, place } = trouble;
  const action = (text, press) => button("small", text, press, { key: `${text} ${words} ${user}`, label: `${text}: “${words}”` });
  return html(
    "li.stack",
    html("b.clamped", `“${words}”${user ? `, from ${user}` : ""}`),
    html("p.quiet", dotted(`Asked ${counted(count, "time")}`, count > wrong && `${count - wrong} unsure`, wrong && `${wrong} wrong`)),
    html(
      "div.row.wrap",
      state.places.has(place) && action(`Teach as ${labelOf(place)}`, () => teach(trouble, place)),
      action("Another place", () => teachElsewhere(trouble)),
      action("Last trip", () => showTrip({ id: trip, goal: place })),
    ),
  );
}
