// The small parts that every screen is made of: buttons, fields, dialogs, tabs and notices.

import { fill, h, icon } from "./dom.js";
import { t } from "./words/index.js";

let toastTimer;

export function toast(text) {
  // A modal dialog covers everything outside it, so its failures are shown inside it.
  const inside = document.querySelector("dialog[open] > .problem");
  if (inside) return void fill(inside, text);
  const place = fill(document.getElementById("toast"), h("p", text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(place), 6000);
}

export const announce = (text) => fill(document.getElementById("announcer"), text);

/** A handler that ignores presses while its work is under way, and reports a failure. */
export function guarded(work) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    try {
      await work(event);
    } catch (error) {
      toast(error.message);
    } finally {
      control.ariaBusy = null;
    }
  };
}

export const button = (label, work, { kind = "", picture } = {}) =>
  h(`button.${kind}`, { type: "button", title: picture && label, onclick: guarded(work) },
    picture && icon(picture), h("span", label));

export const iconButton = (picture, label, work) =>
  h("button.quiet.square",
    { type: "button", title: label, "aria-label": label, onclick: guarded(work) }, icon(picture));

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small", hint));

export const tick = (label, checked, attributes = {}) =>
  h("label.tick", h("input", { type: "checkbox", checked, ...attributes }), label);

export const group = (name, children, attributes = {}) =>
  h("fieldset", attributes, h("legend", name), h("div.cluster", children));

/** The first row has the headings. */
export const table = ([headings, ...rows]) =>
  h("div.wide", { tabindex: 0 }, h("table.numbers",
    h("thead", h("tr", headings.map((each) => h("th", { scope: "col" }, each)))),
    h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell)))))));

export function textarea(value, attributes = {}) {
  return Object.assign(h("textarea", { rows: 2, ...attributes }), { value });
}

/** `options` are `[value, label]` pairs. */
export function select(options, chosen, attributes = {}) {
  return h("select", attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

export const empty = (title, advice, ...actions) =>
  h("div.empty", h("h2", title), h("p", advice), actions);

export const loading = () => h("p.empty.loading", { role: "status" }, t("loading"));

/** The browser traps the focus in it, closes it on Escape, and gives the focus back. */
export function dialog(title, body, kind = "") {
  const box = h(`dialog.${kind}`, { "aria-label": title, onclose: () => box.remove() },
    h("header", h("h2", title), iconButton("close", t("close"), () => box.close())),
    h("p.problem", { role: "alert" }),
    h("div.body", body));
  box.addEventListener("mousedown", (event) => event.target === box && box.close());
  document.body.append(box);
  box.showModal();
  return box;
}

/** `choices` are `[name, label]` pairs. Its `press(name)` shows which of them is chosen. */
export function switcher(choices, onchoose) {
  const buttons = choices.map(([name, label]) =>
    h("button", { type: "button", value: name, onclick: guarded(() => onchoose(name)) }, label));
  const press = (name) => buttons.forEach((each) => (each.ariaPressed = String(each.value === name)));
  return Object.assign(h("div.switcher", { role: "group" }, buttons), { press });
}

/** There is no clipboard on plain HTTP away from this computer, and it may be refused. */
export const copied = async (text) =>
  Boolean(await navigator.clipboard?.writeText(text).then(() => true, () => false));

/** The second click of a double one would land on whatever has taken the first button's place. */
export function ignoreSecondClicks() {
  addEventListener("click", (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}
