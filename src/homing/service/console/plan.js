// The floor plan: its places as buttons, and what a click or a key on it means. Nothing here changes the site.

import { fill, svg } from "./dom.js";
import { OVERDRAW_PX, drawCrowd, drawFlight, drawFloor, drawRoute } from "./drawing.js";
import { drawLabels, marks } from "./labels.js";
import { layOut } from "./layout.js";
import { image, loadPicture, placePicture } from "./picture.js";
import { drawFloorSwitch, drawKey, drawRuler, plan, setUpStage, sheet } from "./stage.js";
import { floorOf, state, update, watch, wayOf } from "./state.js";
import { hideTip, showTip } from "./tip.js";
import { Viewport, distance } from "./viewport.js";
import { best, labelOf } from "./words.js";

const REACH_PX = { dot: 12, link: 8, place: 26 };
const PAN_PX = 60;
const SETTLE_MS = 120;
const MOST_BUTTONS = 600;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const layers = Object.fromEntries(["sketch", "ways", "crowd", "places", "labels", "drones"].map((name) => [name, svg(`g.${name}`)]));
const buttons = new Map();
export const view = new Viewport(plan, () => (view.fitted || !drawn ? drawSoon() : glide()));
let layout = null;
let drawn = null; // the view that the sheet was drawn for
let current = null; // the one place that Tab stops at
let [frame, settling] = [0, 0];
let onPick;

/** `pick` gets what was clicked: the `spot` in metres, and the `place` and the `link` there, if any. */
export function setUpPlan(pick) {
  onPick = pick;
  setUpStage((factor) => view.zoom(factor), fit);
  layers.labels.ariaHidden = "true";
  sheet.append(image, ...Object.values(layers));
  watch(["map", "floor"], changeFloor);
  watch(["map", "floor", "trip"], drawFloorSwitch);
  watch(["trip", "start", "inspected", "link", "spot", "choice", "tab", "flight"], drawSoon);
  watch(["flightTime"], () => settling || drawDrones());
  plan.onclick = (event) => view.wasDragged || event.detail > 1 || choose(target(event));
  plan.ondblclick = (event) => view.zoom(2, view.at(event));
  plan.onpointermove = (event) => tell(event.pointerType === "mouse" && !event.buttons && target(event).place);
  plan.onpointerleave = hideTip;
  plan.addEventListener("focusin", (event) => event.target.matches(":focus-visible") && (reveal(current), tell(state.places.get(current))));
  plan.addEventListener("focusout", hideTip);
  plan.onkeydown = onKey;
}

/** Turns to its floor, and pans to it if it is out of sight. */
export function reveal(id) {
  update({ floor: floorOf(id) });
  if (state.places.has(id) && !view.fitted) view.reveal(state.places.get(id).position);
}

export function focusPlace(id) {
  current = state.places.get(id)?.floor === state.floor ? id : current;
  reveal(current);
  draw();
  buttons.get(current)?.focus({ preventScroll: true });
}

function choose(picked) {
  const floor = marks().get(picked.place?.id)?.floor;
  if (floor !== undefined && !state.choice) update({ floor }); // a lift or stairs on the route
  else if (!state.choice) onPick(picked);
  else if (picked.place) update({ choice: { ...state.choice, place: picked.place.id } });
}

function changeFloor() {
  if (!state.map) return;
  const [hadFocus, isNewFloor] = [plan.contains(document.activeElement), layout && layout.floor !== state.floor];
  layout = layOut(state);
  hideTip();
  drawKey(layout);
  buttons.clear();
  layers.places.replaceChildren();
  if (state.places.get(current)?.floor !== state.floor) current = layout.places[0]?.id ?? null;
  if (isNewFloor || view.fitted) fit();
  draw();
  if (hadFocus) buttons.get(current)?.focus({ preventScroll: true });
  loadPicture().catch(() => {}); // the banner tells of an outage
}

function fit() {
  if (layout) view.fit(layout.places.map((place) => place.position), layout.margin);
}

/** While the view moves, the drawn sheet is only shifted, which costs the same however much is on it. */
function glide() {
  const [right, down] = [(drawn.x - view.x) * view.scale, (view.y - drawn.y) * view.scale];
  sheet.style.transform = `translate(${right}px, ${down}px) scale(${view.scale / drawn.scale})`;
  const settle = () => (view.pointers.size && Math.hypot(right, down) < OVERDRAW_PX ? (settling = setTimeout(settle, SETTLE_MS)) : draw());
  clearTimeout(settling);
  settling = setTimeout(settle, SETTLE_MS);
}

function drawSoon() {
  frame ||= requestAnimationFrame(draw);
}

function draw() {
  cancelAnimationFrame(frame);
  clearTimeout(settling);
  frame = settling = 0;
  if (!layout) return;
  drawn = { x: view.x, y: view.y, scale: view.scale };
  sheet.style.transform = "";
  const [marked, route] = [marks(), state.tab === "trip" ? wayOf(state.trip).route : []];
  const near = layout.places.map((place) => [place, view.project(place.position)]).filter(([{ id }, at]) => id === current || view.shows(at, OVERDRAW_PX));
  const shown = near.filter(([, at]) => view.shows(at));
  const pressable = new Set([near, shown].find((some) => some.length <= MOST_BUTTONS));
  for (const each of near) if (each[0].id === current || marked.has(each[0].id)) pressable.add(each);
  drawButtons([...pressable], marked, new Set(route));
  plan.style.setProperty("--dot", `${Math.min(Math.max((layout.spacing * view.scale) / 9, 1.8), 4.5)}px`);
  plan.classList.toggle("choosing", Boolean(state.choice));
  plan.classList.toggle("flying", Boolean(state.flight));
  fill(layers.sketch, drawFloor(layout, view, placePicture(view)));
  fill(layers.ways, drawRoute(route, view), state.spot && svg("circle.spot", { r: 7, transform: `translate(${view.project(state.spot)})` }));
  fill(layers.crowd, drawCrowd(near.filter((each) => !pressable.has(each))));
  fill(layers.labels, drawLabels(layout, view, shown, marked));
  drawDrones();
  drawRuler(view.scale);
}

/** A button that stays is not made anew, so that it keeps the focus. */
function drawButtons(pressable, marked, onRoute) {
  const kept = new Set(pressable.map(([place]) => place.id));
  for (const [id, button] of buttons) if (!kept.has(id) && buttons.delete(id)) button.remove();
  for (const [{ id, known, restricted }, at] of pressable) {
    if (!buttons.has(id)) {
      const label = [labelOf(id), known !== "visited" && known, restricted && "restricted"].filter(Boolean).join(", ");
      const button = svg("g", { role: "button", "aria-label": label, "data-place": id }, svg("circle.halo", { r: 14 }), svg("circle.dot", { r: 4.5 }));
      buttons.set(id, layers.places.appendChild(button));
    }
    const mark = marked.has(id) ? `marked ${marked.get(id).tone}` : onRoute.has(id) ? "on-route" : "";
    const attributes = { class: `place ${restricted ? "restricted" : known} ${mark}`, transform: `translate(${at})`, tabindex: id === current ? 0 : -1 };
    for (const [name, value] of Object.entries(attributes)) buttons.get(id).setAttribute(name, value);
  }
}

function drawDrones() {
  fill(layers.drones, state.flight && state.tab === "trip" && drawFlight(state.flight, state.flightTime, view));
}

/** A label is its own place's. Otherwise the nearest place counts, or the one whose room was hit: fingers are wide. */
function target(event) {
  const isPointed = event.detail || event.type !== "click"; // assistive technology clicks a button without pointing at it
  const { label, place: pressed } = event.target.closest(isPointed ? "[data-label]" : "[data-place]")?.dataset ?? {};
  const point = view.at(event);
  const spot = [view.x + (point[0] - view.width / 2) / view.scale, view.y - (point[1] - view.height / 2) / view.scale];
  if (state.places.has(label ?? pressed) || !layout?.places.length) return { spot, place: state.places.get(label ?? pressed) };
  const place = best(layout.places, ({ position }) => distance(position, spot));
  const roomM = (layout.rooms.find((room) => room.position === place.position)?.size ?? 0) / 2;
  const offsetPx = Math.max(...spot.map((value, axis) => Math.abs(value - place.position[axis]))) * view.scale;
  const link = offsetPx > REACH_PX.dot && best(layout.links, (each) => distanceToLink(each, spot));
  return {
    spot,
    place: offsetPx <= Math.max(REACH_PX.place, roomM * view.scale) ? place : undefined,
    link: link && distanceToLink(link, spot) * view.scale <= REACH_PX.link ? link : undefined,
  };
}

function distanceToLink({ from, to }, point) {
  const [x, y] = [to[0] - from[0], to[1] - from[1]];
  const share = Math.min(Math.max(((point[0] - from[0]) * x + (point[1] - from[1]) * y) / (x * x + y * y || 1), 0), 1);
  return distance([from[0] + share * x, from[1] + share * y], point);
}

function tell(place) {
  if (place) showTip(place, view.project(place.position));
  else hideTip();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [arrow, here] = [ARROWS[event.key], state.places.get(event.target.dataset.place)];
  const climb = (floors) => update({ floor: state.map.floors[state.map.floors.indexOf(state.floor) + floors] ?? state.floor });
  const press = () => choose({ place: here, spot: here.position });
  const zoom = (factor) => () => view.zoom(factor, view.project(here.position));
  const actions = { Enter: press, " ": press, "+": zoom(1.5), "=": zoom(1.5), "-": zoom(1 / 1.5), 0: fit, PageUp: () => climb(1), PageDown: () => climb(-1), Escape: hideTip };
  if (!here || !(arrow || actions[event.key])) return;
  event.preventDefault();
  hideTip();
  if (!arrow) actions[event.key]();
  else if (event.shiftKey) view.pan(-arrow[0] * PAN_PX, arrow[1] * PAN_PX);
  else focusPlace(nextPlace(here, arrow)?.id ?? here.id);
}

/** The nearest place in a direction. Straying sideways counts double. */
function nextPlace(here, [east, north]) {
  return best(layout.places, ({ position }) => {
    const [x, y] = [0, 1].map((axis) => position[axis] - here.position[axis]);
    const ahead = x * east + y * north;
    return ahead > 1e-6 ? ahead + 2 * Math.abs(x * north - y * east) : Infinity;
  });
}
