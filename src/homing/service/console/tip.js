// What a place sees, shown beside it while the mouse or the keyboard rests there.

import { call } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { labelOf } from "./words.js";

const REST_MS = 120;
const KNOWN = { visited: "", seen: "Seen from afar, not yet visited.", undiscovered: "Not yet discovered." };
const tip = byId("stage").appendChild(html("div.tip", { id: "tip", hidden: "" }));
let shown = null;
let timer;

export function showTip(place, [left, top]) {
  if (shown === place) return;
  hideTip();
  shown = place;
  timer = setTimeout(async () => {
    const { sees } = await call("GET", `place?at=${encodeURIComponent(place.id)}`).catch(() => ({ sees: [] }));
    if (shown !== place) return;
    const lines = [KNOWN[place.known], place.restricted && "Restricted.", sees.length && `Sees ${sees.join(", ")}`].filter(Boolean);
    fill(tip, html("b", labelOf(place.id)), lines.map((text) => html("p.quiet.clamped", text)));
    tip.hidden = false;
    const stage = tip.parentElement;
    const isBelow = top + 28 + tip.offsetHeight < stage.clientHeight;
    tip.style.left = `${Math.max(4, Math.min(left - tip.offsetWidth / 2, stage.clientWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${isBelow ? top + 28 : top - 34 - tip.offsetHeight}px`;
  }, REST_MS);
}

export function hideTip() {
  clearTimeout(timer);
  shown = null;
  tip.hidden = true;
}
