// Wires the operator's console together.

import { call } from "./api.js";
import { setUpAttention } from "./attention.js";
import { setUpChoosing } from "./choosing.js";
import { byId, counted, dotted } from "./dom.js";
import { setUpFlight } from "./flight.js";
import { setUpHistory } from "./history.js";
import { setUpLearning } from "./learning.js";
import { pickOnMap, setUpMapping } from "./mapping.js";
import { chooseStart, setUpOrder } from "./order.js";
import { setUpPlace } from "./place.js";
import { setUpPlan } from "./plan.js";
import { restoreView } from "./reload.js";
import { state, update, watch } from "./state.js";
import { refresh, startSyncing } from "./sync.js";
import { setUpTaught } from "./taught.js";
import { setUpTrip } from "./trip.js";

const tabs = [...byId("tabs").children];

function openTab(button) {
  update({ tab: button.dataset.tab });
  button.focus();
}

function drawTabs() {
  for (const tab of tabs) {
    const isOpen = tab.dataset.tab === state.tab;
    Object.assign(tab, { ariaSelected: isOpen, tabIndex: isOpen ? 0 : -1 });
    byId(tab.getAttribute("aria-controls")).hidden = !isOpen;
  }
}

function drawHeader() {
  const { building, visited, places, trips, disputed, model, adaptation } = state.status;
  const known = visited < places ? `${visited.toLocaleString("en")} of ${counted(places, "place")} visited` : counted(places, "place");
  byId("summary").textContent = dotted(known, counted(trips, "trip"), `model ${model}${adaptation.state === "running" ? ", adapting" : ""}`);
  Object.assign(byId("disputes"), { textContent: disputed, hidden: !disputed, title: counted(disputed, "disputed name") });
  byId("building").textContent = building;
  document.title = `${building} · Homing`;
}

for (const tab of tabs) tab.onclick = () => openTab(tab);
byId("tabs").onkeydown = (event) => {
  const here = tabs.indexOf(event.target);
  const next = { ArrowLeft: here - 1, ArrowRight: (here + 1) % tabs.length, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  openTab(tabs.at(next));
};
byId("user").value = localStorage.getItem("homing-user") ?? "";
byId("user").oninput = () => localStorage.setItem("homing-user", byId("user").value);

restoreView();
watch(["tab"], drawTabs);
watch(["status"], drawHeader);
drawTabs();
setUpPlan((picked) => (state.tab === "trip" ? picked.place && chooseStart(picked.place.id) : pickOnMap(picked)));
for (const setUp of [setUpChoosing, setUpOrder, setUpTrip, setUpFlight, setUpTaught, setUpAttention, setUpMapping, setUpPlace, setUpHistory, setUpLearning]) setUp();
const { role } = await call("GET", "token").catch(() => ({}));
if (role === "asking") location.replace("ask");
else {
  watch(["tab"], refresh);
  startSyncing();
}
