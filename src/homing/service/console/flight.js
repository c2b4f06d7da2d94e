// Flying the trip in simulation with two pilots, and replaying it.

import { call } from "./api.js";
import { drawChart, roundedUp } from "./chart.js";
import { byId, confirmed, fill, html, onSubmit, percent, svg } from "./dom.js";
import { flightAt } from "./drawing.js";
import { isJudged, isSame, state, update, watch, wayOf } from "./state.js";
import { labelOf } from "./words.js";

const PILOTS = [
  { pilot: "default", title: "Adaptive pilot", tone: "info" },
  { pilot: "observer", title: "Classical pilot", tone: "warn" },
];
const SPEED = 2;
const INVITATION = "Fly this route with wind and a payload that the pilot is not told of, and compare it with a classical pilot.";
const cursor = svg("path.cursor");
let toPixels = () => 0;
let frame = 0;

export function setUpFlight() {
  for (const [name, unit] of [["wind", "m/s"], ["payload", "kg"]]) {
    byId(name).oninput = () => (byId(`${name}-value`).textContent = byId(name).ariaValueText = `${byId(name).value} ${unit}`);
    byId(name).oninput();
  }
  onSubmit(byId("conditions"), fly);
  byId("play").onclick = () => (frame ? pause() : play());
  byId("time").oninput = () => {
    pause();
    seek(byId("time").valueAsNumber);
  };
  watch(["trip", "tab"], () => (byId("flight").hidden = !wayOf(state.trip).stops.length || state.tab !== "trip"));
  watch(["trip"], () => state.flight && !isShown(state.flight[0].trip) && update({ flight: null }));
  watch(["flight"], draw);
  watch(["flightTime"], drawClock);
  new ResizeObserver(drawErrors).observe(byId("replay"));
  draw();
}

const isShown = (trip) => trip.id === state.trip?.id && isSame(wayOf(trip), wayOf(state.trip));

async function fly() {
  const { trip } = state;
  const doubt = `The robot is only ${percent(trip.confidence)} sure that you mean ${trip.stops.map(labelOf).join(", then ")}.`;
  if (!trip.sure && !isJudged(trip) && !(await confirmed("Take off anyway?", doubt, "Take off"))) return;
  const conditions = { wind_mps: byId("wind").valueAsNumber, payload_kg: byId("payload").valueAsNumber, confirmed: true };
  update({ flight: null });
  byId("no-flight").textContent = "Simulating both flights…";
  const simulate = async (each) => ({ ...each, trip, flight: await call("POST", `trips/${trip.id}/flights`, { ...conditions, pilot: each.pilot }) });
  const flight = await Promise.all(PILOTS.map(simulate)).finally(() => (byId("no-flight").textContent = INVITATION));
  if (!isShown(trip)) return;
  update({ flight, flightTime: 0 });
  byId("replay").scrollIntoView({ block: "nearest" });
  if (matchMedia("(prefers-reduced-motion)").matches) seek(duration());
  else play();
}

const duration = () => Math.max(...state.flight.map(({ flight }) => flight.times_s.at(-1)));

function seek(time) {
  update({ flightTime: time, floor: flightAt(state.flight[0].flight, time).floor });
}

function play() {
  const [from, startedMs] = [state.flightTime < duration() - 0.1 ? state.flightTime : 0, performance.now()];
  const advance = () => {
    seek(Math.min(from + (SPEED * (performance.now() - startedMs)) / 1000, duration()));
    if (state.flightTime < duration()) frame = requestAnimationFrame(advance);
    else pause();
  };
  byId("play").textContent = "Pause";
  advance();
}

function pause() {
  cancelAnimationFrame(frame);
  frame = 0;
  byId("play").textContent = "Play";
}

function draw() {
  pause();
  byId("flight").classList.toggle("replaying", Boolean(state.flight));
  byId("replay").hidden = !state.flight;
  byId("no-flight").hidden = Boolean(state.flight);
  byId("no-flight").textContent = INVITATION;
  if (!state.flight) return;
  const legend = state.flight.map(({ title, tone, flight: { summary } }) => {
    const ending = summary.arrived ? "landed" : summary.crash ? `crashed: ${summary.crash}` : "missed the goal";
    return html(`p.${tone}`, html("b", title), html("span.quiet", ` typically ${(100 * summary.rms_error_m).toFixed(1)} cm off, ${ending}`));
  });
  const { stops, wind_mps, payload_kg, avoided_lift } = state.flight[0].flight.summary;
  const flown = `Flown to ${stops.map(labelOf).join(", then ")} in ${wind_mps} m/s of wind with ${payload_kg} kg${avoided_lift ? ", round the lift" : ""}.`;
  fill(byId("pilots"), html("p.flown", flown), legend);
  byId("time").max = duration();
  drawErrors();
}

function drawErrors() {
  if (!state.flight || byId("flight").hidden) return;
  const series = state.flight.toReversed().map(({ tone, flight }) => ({ tone, points: flight.times_s.map((time, i) => [time, 100 * flight.errors_m[i]]) }));
  const top = roundedUp(Math.max(1, ...series.flatMap(({ points }) => points.map((point) => point[1]))));
  const times = [0, 0.25, 0.5, 0.75, 1].map((share) => [share * duration(), `${(share * duration()).toFixed(0)} s`]);
  toPixels = drawChart(byId("errors"), series, times, [0, top / 2, top].map((value) => [value, `${value} cm`]));
  byId("errors").append(cursor);
  drawClock();
}

function drawClock() {
  if (!state.flight) return;
  byId("time").value = state.flightTime;
  byId("clock").textContent = `${state.flightTime.toFixed(1)} s · ${SPEED}× speed`;
  cursor.setAttribute("d", `M${toPixels(state.flightTime)},4V96`);
}
