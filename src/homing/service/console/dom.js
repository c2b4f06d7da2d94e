// Building elements. Text only ever becomes text nodes, so nothing that users wrote is read as markup.

export const byId = (id) => document.getElementById(id);
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const dotted = (...facts) => facts.filter(Boolean).join(" · ");
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Never rounds to none or to all. */
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** Whether each word that was searched for is in one of the texts. */
export function matches(search, ...texts) {
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
  const whole = folded(texts.join(" "));
  return folded(search).split(/\s+/).every((word) => whole.includes(word));
}

export function localTime(utc) {
  const style = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };
  return new Date(`${utc.replace(" ", "T")}Z`).toLocaleString([], style);
}

/** `html("button.small", { onclick }, "Undo")`. The attributes may be left out. */
export const html = (selector, ...rest) => build("http://www.w3.org/1999/xhtml", selector, rest);
export const svg = (selector, ...rest) => build("http://www.w3.org/2000/svg", selector, rest);

function build(namespace, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `key` lets the focus find the button again after a redraw. `label` says more, to those who cannot see its row. */
export const button = (classes, text, onclick, { key = text, label } = {}) =>
  html(`button.${classes}`, { type: "button", onclick, "data-key": key, "aria-label": label }, text);

/** Replaces what is in an element. The focus stays with the control that has the same `data-key`, or else with the element. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...present(children));
  if (!key) return;
  element.tabIndex = -1;
  (element.querySelector(`[data-key="${CSS.escape(key)}"]`) ?? element).focus({ preventScroll: true });
}

/** Ignores presses until the work ends. Disabling the button would drop the keyboard's focus. */
export function onSubmit(form, work) {
  const submit = form.querySelector("button:not([type])");
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled === "true") return;
    submit.ariaDisabled = "true";
    await work().finally(() => (submit.ariaDisabled = null));
  };
}

/** Gives the value of the button that closed it. */
export function showDialog(title, ...content) {
  const form = html("form", { method: "dialog" }, html("h2", title), content);
  const dialog = document.body.appendChild(html("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

export async function confirmed(question, details, verb) {
  const buttons = html("div.row.end", html("button", "Cancel"), html("button.primary", { value: "yes" }, verb));
  return (await showDialog(question, html("p", details), buttons)) === "yes";
}

// A first click may put another button under the pointer. Neither a double click nor a held key may press that one.
function pressOnce(event) {
  const isRepeat = event.detail > 1 || (event.repeat && event.key === "Enter");
  if (!isRepeat || !event.target.closest("button:not(.zoom *)")) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const type of ["click", "keydown"]) addEventListener(type, pressOnce, { capture: true });
