// The names that the site has been taught.

import { call } from "./api.js";
import { choosePlace } from "./choosing.js";
import { button, byId, confirmed, counted, dotted, fill, html, localTime, matches, onSubmit } from "./dom.js";
import { state, updateIfNew, watch } from "./state.js";
import { save, whileOpen } from "./sync.js";
import { toast } from "./toast.js";
import { labelOf } from "./words.js";

const MOST_LISTED = 100;

export function setUpTaught() {
  whileOpen(["taught", "map"], async () => updateIfNew("taught", (await call("GET", "taught")).taught));
  watch(["taught", "map"], draw);
  byId("taught-search").oninput = draw;
  onSubmit(byId("teach"), async () => {
    const words = byId("words").value.trim();
    if (await teachElsewhere({ words })) byId("teach").reset();
  });
}

export async function teach({ words, user }, place) {
  const entry = await save(`the name “${words}”`, "POST", "taught", { words, place, user });
  toast(`${meaning(entry)}.`);
  return entry;
}

export async function teachElsewhere(lesson) {
  const place = await choosePlace(`Where is “${lesson.words}”?`, "Teach it", lesson.place);
  return place && teach(lesson, place);
}

const meaning = ({ words, place, user }) => `“${words}” now leads to ${labelOf(place)}, for ${user ?? "everyone"}`;

function draw() {
  if (!state.taught) return;
  const found = state.taught
    .filter((entry) => matches(byId("taught-search").value, entry.words, labelOf(entry.place), entry.place, entry.user, entry.by))
    .sort((a, b) => b.is_disputed - a.is_disputed || b.id - a.id);
  const more = found.length - MOST_LISTED;
  const none = state.taught.length ? "No name matches." : "Nothing is taught yet. Names come from corrections, or from the form above.";
  const note = more > 0 ? `${counted(more, "more name")}. Search to narrow them.` : !found.length && none;
  fill(byId("taught"), found.slice(0, MOST_LISTED).map(taughtRow), note && html("li.empty", note));
}

export function taughtRow(entry) {
  const { id, words, place, user, by, since, is_disputed, is_confirmed } = entry;
  const confirm = async (place) => toast(`${meaning(await save(`the change to “${words}”`, "POST", `taught/${id}/confirm`, { place }))}.`);
  const move = async () => {
    const chosen = await choosePlace(`Where is “${words}”?`, "Move it", place);
    if (chosen) await confirm(chosen);
  };
  const forget = async () => {
    if (!(await confirmed(`Forget “${words}”?`, `It will no longer lead to ${labelOf(place)}, and the feedback behind it stops counting.`, "Forget"))) return;
    await save(`forgetting “${words}”`, "DELETE", `taught/${id}`);
    toast(`Forgot “${words}”.`);
  };
  const action = (verb, press) => button("small", verb, press, { key: `${verb} ${id}`, label: `${verb} “${words}”` });
  const [tone, standing] = is_disputed ? ["warn", "Disputed"] : is_confirmed ? ["good", "Confirmed"] : ["", "Learned"];
  const audience = user ? `For ${user} only` : is_disputed ? "For nobody yet" : "For everyone";
  return html(
    "li.stack",
    html("div.row.spread", html("p", html("b", `“${words}”`), ` → ${labelOf(place)}`), html(`span.badge.${tone}`, standing)),
    html("p.quiet", dotted(audience, `from ${by ?? (entry.by_operator ? "the operator" : "a visitor")}`, localTime(since))),
    // The place that is shown is sent too, so that a name which has just been moved is not confirmed unseen.
    html("div.row", !is_confirmed && action("Confirm", () => confirm(place)), action("Move", move), action("Forget", forget)),
  );
}
