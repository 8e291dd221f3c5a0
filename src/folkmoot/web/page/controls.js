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
  h(`button.${kind}`, { type: "button", onclick: guarded(work) },
    picture && icon(picture), h("span", label));

export const iconButton = (picture, label, work) =>
  h("button.quiet.square",
    { type: "button", title: label, "aria-label": label, onclick: guarded(work) }, icon(picture));

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small", hint));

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

/** `choices` are `[name, label]` pairs, of which one is pressed at a time. */
export function switcher(choices, chosen, onchoose) {
  const buttons = choices.map(([name, label]) =>
    h("button", {
      type: "button",
      "aria-pressed": String(name === chosen),
      onclick: guarded(async () => {
        await onchoose(name);
        buttons.forEach((each, n) => (each.ariaPressed = String(choices[n][0] === name)));
      }),
    }, label));
  return h("div.switcher", { role: "group" }, buttons);
}
