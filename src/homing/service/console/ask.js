// Wires the asking page together.

import { call, keepToken } from "./api.js";
import { chooseFromList, setUpChoosing } from "./choosing.js";
import { byId } from "./dom.js";
import { ask, chooseStart, setUpOrder } from "./order.js";
import { setUpPlan } from "./plan.js";
import { restoreView } from "./reload.js";
import { state, update, watch } from "./state.js";
import { refresh, startSyncing } from "./sync.js";
import { setUpTrip } from "./trip.js";
import { inWords } from "./words.js";

const IDLE_MS = 120_000;
const [NAME, START] = ["homing-asker", "homing-start"];
let idle;

/** On a shared tablet, the next person must not speak or teach in the last one's name. */
function clearForNextPerson() {
  if (byId("mine").checked) return;
  byId("user").value = byId("text").value = "";
  for (const dialog of document.querySelectorAll("dialog:has(.choices)")) dialog.close();
  update({ tripId: null, trip: null });
}

function stayAwake() {
  clearTimeout(idle);
  idle = setTimeout(clearForNextPerson, IDLE_MS);
}

function keepName() {
  if (byId("mine").checked) localStorage.setItem(NAME, byId("user").value);
  else localStorage.removeItem(NAME);
}

byId("pick").onclick = async () => {
  if (!state.map) await refresh();
  const id = await chooseFromList("Where to?");
  if (!id) return;
  byId("text").value = `Go to ${inWords(id)}`;
  await ask(byId("text").value);
};
byId("user").oninput = byId("mine").onchange = keepName;
byId("user").value = localStorage.getItem(NAME) ?? "";
byId("mine").checked = localStorage.getItem(NAME) !== null;
for (const type of ["pointerdown", "keydown"]) addEventListener(type, stayAwake);
stayAwake();

setUpPlan(({ place }) => place && chooseStart(place.id));
setUpChoosing();
setUpOrder();
setUpTrip();
update({ start: localStorage.getItem(START) });
restoreView();
watch(["start"], () => state.start && localStorage.setItem(START, state.start));
watch(["map"], () => (document.title = byId("building").textContent = state.map.name));
await startSyncing();
if ((await call("GET", "token")).role === "asking") keepToken();
else byId("operator").hidden = false;
