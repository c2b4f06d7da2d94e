// Noticing that the service has stopped or frozen, and saying what that cost.

import { Unreachable, call } from "./api.js";
import { fill, html } from "./dom.js";
import { isAsking } from "./state.js";
import { toast } from "./toast.js";

const BEAT_MS = 2000;
const PATIENCE_MS = 4000;
const REMEDY = isAsking ? "If this lasts, tell the robot's operator." : "Check that “homing serve” is running, and that this device is on its network.";
const banner = document.body.appendChild(html("div.bad", { id: "offline", role: "alert", hidden: "" }));
const [waiting, lost] = [[], new Set()];
let isDown = false;

/** Makes a call that changes something. It is never given up on: a frozen service may still carry it out. */
export async function deliver(what, ...request) {
  waiting.push(what);
  draw();
  try {
    return await call(...request);
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    isDown = error.isReported = true;
    lost.add(what);
    throw error;
  } finally {
    waiting.splice(waiting.indexOf(what), 1);
    draw();
  }
}

export async function keepListening() {
  if (!document.hidden) {
    isDown = await call("GET", "token", undefined, { waitMs: PATIENCE_MS }).then(() => false, () => true);
    if (!isDown && lost.size) toast(`The service is back. Not saved: ${[...lost].join("; ")}. Please do that again.`, { tone: "warn" });
    if (!isDown) lost.clear();
    draw();
  }
  setTimeout(keepListening, BEAT_MS);
}

function draw() {
  const lines = [
    html("p", html("b", "The robot's service is not answering. "), `This page may be out of date, and reconnects by itself. ${REMEDY}`),
    waiting.length > 0 && html("p", html("b", "Not saved yet: "), `${waiting.join("; ")}.`),
    lost.size > 0 && html("p", html("b", "Not saved: "), `${[...lost].join("; ")}.`),
  ];
  if (banner.textContent !== lines.map((each) => each.textContent).join("")) fill(banner, lines);
  banner.hidden = !isDown;
}
