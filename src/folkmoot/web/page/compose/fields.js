// Controls that are each tied to one place in a scenario's keys.

import { field, group, iconButton, select, textarea, tick } from "../controls.js";
import { h } from "../dom.js";
import { asList, isTable } from "../values.js";
import { named, t } from "../words/index.js";

const MOST_ENTRIES = 40;

/** The fields of one mapping, such as a seat. Whatever none of them shows is left for `rest`. */
export class Fields {
  #values;
  #path;
  #edit;
  #shown = new Set();

  /** `edit(path, value, typing)` sets a value, or removes it if it is undefined. */
  constructor(values, path, edit) {
    this.#values = values;
    this.#path = path;
    this.#edit = edit;
  }

  skip(...keys) {
    keys.forEach((key) => this.#shown.add(key));
  }

  text(key, { long = false, ...attributes } = {}) {
    return this.#made(key, (value) => typeof value === "string", (value = "", own) => {
      const given = { ...own, oninput: ({ target }) => this.#set(key, target.value || undefined, true), ...attributes };
      return this.#labelled(key, long ? textarea(value, { rows: 1, ...given }) : h("input", { value, ...given }));
    });
  }

  number(key, placeholder) {
    return this.#made(key, (value) => typeof value !== "object", (value, own) => {
      const oninput = ({ target }) => this.#set(key, numberIn(target.value), true);
      return this.#labelled(key, h("input", { value, placeholder, inputmode: "decimal", oninput, ...own }), "short");
    });
  }

  /** A list with an item on each line. */
  lines(key) {
    const fits = (value) => asList(value).every((item) => typeof item === "string" && !item.includes("\n"));
    return this.#made(key, fits, (value, own) => {
      const oninput = ({ target }) => {
        const items = target.value.split("\n").map((line) => line.trim()).filter(Boolean);
        this.#set(key, items.length ? items : undefined, true);
      };
      return this.#labelled(key, textarea(asList(value).join("\n"), { oninput, ...own }), "long");
    });
  }

  /** `options` are `[value, label]` pairs. The first stands for no value. */
  choice(key, options, onchoose = (value) => this.#set(key, value || undefined)) {
    return this.#made(key, (value) => typeof value === "string", (value = "", own) => {
      const all = options.some(([known]) => known === value) || !value ? options : [...options, [value, value]];
      return this.#labelled(key, select(all, value, { onchange: ({ target }) => onchoose(target.value), ...own }));
    });
  }

  /** Any of the `options`. Those that are chosen keep their order, and a new one goes in its own. */
  ticks(key, options, onchoose = (chosen) => this.#set(key, chosen.length ? chosen : undefined)) {
    return this.#made(key, (value) => asList(value).every((item) => typeof item === "string"), (value) => {
      const chosen = asList(value);
      const labels = new Map([...options, ...chosen.filter((item) => !options.some(([known]) => known === item))
        .map((item) => [item, item])]);
      const order = [...labels.keys()];
      const toggled = (item) => {
        if (chosen.includes(item)) return chosen.filter((other) => other !== item);
        const later = chosen.findIndex((other) => order.indexOf(other) > order.indexOf(item));
        return chosen.toSpliced(later < 0 ? chosen.length : later, 0, item);
      };
      return labels.size > 0 && group(named("key", key), [...labels].map(([item, label]) =>
        tick(label, chosen.includes(item), { "data-focus": this.#id(key) + item, onchange: () => onchoose(toggled(item)) })),
      { "data-path": this.#id(key) });
    });
  }

  /** `on` is the value that a tick stands for. */
  flag(key, on = true) {
    return this.#made(key, () => true, (value, own) => h("div", { "data-path": this.#id(key) },
      tick(named("key", key), value === on, { onchange: ({ target }) => this.#set(key, target.checked ? on : undefined), ...own })));
  }

  /** Every key that has no field so far, under its own name. */
  rest() {
    return Object.entries(this.#values).filter(([key]) => !this.#shown.has(key)).map(([key, value]) =>
      h("div.setting", anyValue(key, value, [...this.#path, key], this.#edit),
        iconButton("close", t("compose.dropKey", { key }), () => this.#set(key, undefined))));
  }

  /** A value in a form that the field cannot hold, such as a model with its address, is left for `rest`. */
  #made(key, fits, make) {
    const value = this.#values[key] ?? undefined;
    if (value !== undefined && !fits(value)) return null;
    this.skip(key);
    return make(value, { "data-focus": this.#id(key) });
  }

  #labelled(key, control, kind = "") {
    const hint = named("hint", key);
    const made = field(named("key", key), control, hint !== key && hint);
    made.classList.add(kind || (control.matches("textarea") ? "long" : "plain"));
    made.dataset.path = this.#id(key);
    return made;
  }

  #id(key) {
    return JSON.stringify([...this.#path, key]);
  }

  #set(key, value, typing = false) {
    this.#edit([...this.#path, key], value, typing);
  }
}

/** What is no number is sent as it was typed, for the check to refuse. */
const numberIn = (text) => (!text.trim() ? undefined : Number.isFinite(Number(text)) ? Number(text) : text);

/** Fields for a value of any shape. They change what is there, and the YAML adds to it. */
function anyValue(name, value, path, edit) {
  const id = JSON.stringify(path);
  const own = { "data-focus": id };
  if (typeof value === "object" && value !== null) {
    const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
    return h("fieldset.nested", { "data-path": id }, h("legend", name), entries.length > MOST_ENTRIES
      ? h("p.faint", t("compose.inYaml", { n: entries.length }))
      : entries.map(([key, inner]) => anyValue(typeof key === "number" ? `${key + 1}.` : key, inner, [...path, key], edit)));
  }
  if (typeof value === "boolean") {
    return h("div", { "data-path": id }, tick(name, value, { ...own, onchange: ({ target }) => edit(path, target.checked) }));
  }
  const read = typeof value === "number" ? (text) => numberIn(text) ?? null : (text) => text || (value === null ? null : "");
  const made = field(name, textarea(value ?? "", { rows: 1, ...own, oninput: ({ target }) => edit(path, read(target.value), true) }));
  made.dataset.path = id;
  return made;
}
