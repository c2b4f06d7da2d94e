// Calling the service, and asking for the token when it is refused.

import { html, showDialog } from "./dom.js";
import { isAsking } from "./state.js";

const TOKEN = "homing-token";
let signingIn = null;

/** The service was not reached, or gave no answer. */
export class Unreachable extends Error {}

const tokenIn = (link) => new URLSearchParams(link.split("#")[1]).get("token");
const token = () => (sessionStorage.getItem(TOKEN) ?? (isAsking && localStorage.getItem(TOKEN))) || "";

/** A wall tablet must still work after a restart. Only the asking token is ever kept beyond its tab. */
export const keepToken = () => localStorage.setItem(TOKEN, token());

/** A token in the link is kept for this tab, and taken out of the address bar. */
function takeTokenFromLink() {
  if (!tokenIn(location.hash)) return false;
  sessionStorage.setItem(TOKEN, tokenIn(location.hash));
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}
takeTokenFromLink();
addEventListener("hashchange", () => takeTokenFromLink() && location.reload());

export async function send(method, path, { body, headers, waitMs } = {}) {
  for (;;) {
    const used = token();
    const options = { method, body, headers: { ...headers, Authorization: `Bearer ${used.replace(/[^ -~]/g, "?")}` } };
    const response = await fetch(path, { ...options, signal: waitMs && AbortSignal.timeout(waitMs) }).catch(() => {
      throw new Unreachable("The service does not answer. Is it still running?");
    });
    if (response.status !== 401) return response;
    if (used === token()) await (signingIn ??= signIn(Boolean(used)).finally(() => (signingIn = null)));
  }
}

/** Gives the answer, or throws an error with the `status`, whose message is the cause. */
export async function call(method, path, body, options) {
  const response = await send(method, `api/${path}`, { body: JSON.stringify(body), ...options });
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (!answer?.cause) throw new Unreachable(`The service answered with status ${response.status}.`); // as a proxy does
  throw Object.assign(new Error(answer.cause), { status: response.status });
}

async function signIn(wasRefused) {
  const field = html("input", { type: "password", required: "", autocomplete: "current-password" });
  await showDialog(
    "Sign in",
    html("p", isAsking ? "Enter the link or the token that the robot's operator gave you." : "Enter the link that the service printed, or its token."),
    wasRefused && html("p.fault", { role: "alert" }, "That token was refused."),
    html("label", "Token", field),
    html("button.primary", "Sign in"),
  );
  sessionStorage.setItem(TOKEN, tokenIn(field.value.trim()) ?? field.value.trim());
}
