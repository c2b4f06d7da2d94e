// The model in use, adapting, model versions, and each user's success over time.

import { call } from "./api.js";
import { drawChart } from "./chart.js";
import { button, byId, counted, fill, html, localTime, percent, svg } from "./dom.js";
import { state, updateIfNew, watch } from "./state.js";
import { save, whileOpen } from "./sync.js";

export function setUpLearning() {
  byId("adapt").onclick = () => save("the order to adapt", "POST", "adapt");
  watch(["status"], drawAdaptation);
  watch(["status"], drawModels);
  watch(["users"], drawUsers);
  whileOpen(["learning"], async () => updateIfNew("users", (await call("GET", "users")).users));
  new ResizeObserver(drawUsers).observe(byId("learning-view").firstElementChild);
}

function drawAdaptation() {
  const { state: phase, stage, done, total, result, cause } = state.status.adaptation;
  const [progress, isRunning] = [byId("progress"), phase === "running"];
  byId("adapt").ariaDisabled = isRunning;
  progress.hidden = !isRunning;
  if (done < total) Object.assign(progress, { max: total, value: done });
  else progress.removeAttribute("value");
  // A result speaks of the model that it left in use, and would mislead beside any other.
  const outcome = result?.model === state.status.model && `${result.promoted ? `Model ${result.model} passed its checks.` : "No new model."} ${result.summary}`;
  const text = { running: `${stage}…`, failed: `Adapting did not finish, and changed nothing. ${cause}`, done: outcome }[phase] || "";
  const message = byId("adaptation");
  if (message.textContent !== text) message.textContent = text;
  message.className = { failed: "note bad", done: result?.promoted ? "note good" : "note warn" }[phase] ?? "quiet";
}

function drawModels() {
  const { models, model: inUse } = state.status;
  const entries = models.toReversed().map(({ version, time, learned }) => {
    const caption = version < inUse ? "Roll back" : "Use";
    const use = () => save(`the change to model ${version}`, "POST", "rollback", { version });
    const control = version === inUse ? html("span.badge.info", "In use") : button("small", caption, use, { key: `model ${version}`, label: `${caption}: model ${version}` });
    const origin = version === 1 ? "The model that the site began with" : `Learned from ${counted(learned, "piece")} of feedback`;
    return html("li.row", html("div.grow", html("p", html("b", `Model ${version} `), html("span.quiet", localTime(time))), html("p.quiet", origin)), control);
  });
  byId("in-use").textContent = `Model ${inUse} is in use`;
  fill(byId("models"), entries);
}

function drawUsers() {
  const { users } = state;
  if (!users || state.tab !== "learning") return;
  const charts = users.map(({ user, moments }) => {
    const label = `${user ?? "No name"}: from ${percent(moments[0].success)} to ${percent(moments.at(-1).success)} right`;
    return svg("svg.chart", { role: "img", "aria-label": label });
  });
  const entries = users.map(({ user, judged, right, moments }, index) => {
    const figures = `${percent(moments.at(-1).success)} of the last ${Math.min(judged, 10)} · ${right} of ${counted(judged, "trip")}`;
    return html("li.stack", html("div.row.spread", html("b", user ?? "No name"), html("span.quiet", figures)), charts[index]);
  });
  fill(byId("users"), users.length ? entries : html("li.empty", "This fills in as people accept and correct trips."));
  users.forEach(({ moments }, index) => {
    const points = moments.map(({ success }, number) => [number, success]);
    const ends = [...new Set([0, moments.length - 1])].map((number) => [number, localTime(moments[number].time)]);
    drawChart(charts[index], [{ tone: "info", points }], ends, [0, 0.5, 1].map((share) => [share, percent(share)]));
  });
}
