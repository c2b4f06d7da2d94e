// A short message in the corner, with at most one thing to do about it.

import { Unreachable } from "./api.js";
import { button, fill, html } from "./dom.js";

const SHOWN_MS = 12_000;
const corner = document.body.appendChild(html("div", { id: "toast", role: "status" }));
let timer;

/** One with a tone needs reading, so it stays until it is dismissed. */
export function toast(message, { tone = "", action, onAction } = {}) {
  const press = (then) => () => {
    dismiss();
    return then?.();
  };
  const buttons = [action && button("small", action, press(onAction)), button("small", "✕", press(), { label: "Dismiss" })];
  fill(corner, html(`div.row.${tone}`, html("p.grow", { tabindex: tone ? 0 : null }, message), buttons));
  clearTimeout(timer);
  if (!tone) timer = setTimeout(dismiss, SHOWN_MS);
}

export function dismiss() {
  corner.replaceChildren();
}

// Whatever a press sets off, the cause of its failure is shown here. An outage has a banner of its own.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (!(event.reason instanceof Unreachable && event.reason.isReported)) toast(event.reason.message, { tone: "bad" });
});
