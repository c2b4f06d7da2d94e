// A reload brings back the same view, with what was typed.

import { byId } from "./dom.js";
import { view } from "./plan.js";
import { state, update } from "./state.js";

const KEY = `homing-view ${location.pathname}`;
const KEPT = ["tab", "floor", "start", "tripId", "inspected", "olderThan"];

export function restoreView() {
  const { kept, fields, camera } = JSON.parse(sessionStorage.getItem(KEY)) ?? { kept: {}, fields: [] };
  for (const [id, value] of fields) if (byId(id)) byId(id).value = value;
  update(kept);
  if (camera) Object.assign(view, camera, { fitted: null });
  addEventListener("pagehide", () => {
    const stored = {
      kept: Object.fromEntries(KEPT.map((key) => [key, state[key]])),
      fields: [...document.querySelectorAll("[data-kept]")].map((field) => [field.id, field.value]),
      camera: !view.fitted && { x: view.x, y: view.y, scale: view.scale },
    };
    sessionStorage.setItem(KEY, JSON.stringify(stored));
  });
}
