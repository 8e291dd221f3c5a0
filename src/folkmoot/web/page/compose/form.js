// A scenario's keys as a form. Every key is shown, in a field of its own or under its own name.

import { button, iconButton, toast } from "../controls.js";
import { fill, h } from "../dom.js";
import { asList, isTable } from "../values.js";
import { named, someNames, t } from "../words/index.js";
import { Fields } from "./fields.js";
import { PROCEDURES, kindOf } from "./procedures.js";
import { withSeatRenamed } from "./renaming.js";

const LIMITS = ["turns", "tokens", "cost"];

export class ScenarioForm {
  element = h("div.stack.form");
  #draft;
  #uploads;
  /** By name, each part's element and the data that it was drawn from. */
  #parts = new Map();
  /** While a name is being typed: the seat, and the keys from before. */
  #renaming = null;
  #edit = (path, value, typing) => this.#commit(withValue(this.#keys, path, value), typing);

  constructor(draft, uploads) {
    this.#draft = draft;
    this.#uploads = uploads;
    this.draw();
  }

  get #keys() {
    return this.#draft.parts.keys;
  }

  /** Draws the parts whose data has changed. One that is being typed in shows its data already. */
  draw(typing = false) {
    const { agents, protocol, ...others } = this.#keys;
    const files = this.#uploads.files.map(({ name }) => name);
    const seats = agents.filter(({ name, count, personas }) => name && !count && !personas).map(({ name }) => [name, name]);
    const kind = kindOf(this.#keys);
    const wanted = [
      ["topic", [others.topic, others.vars], () => this.#topic()],
      ["procedure", [protocol, seats], () => this.#procedure(kind, seats)],
      ["seats", [], () => h("h2.eyebrow", t("seats"))],
      ...agents.map((seat, n) =>
        [n, [seat, files, kind, kind === "chat" && seats], () => this.#seat(n, kind, seats, files)]),
      ["adder", [], () => h("div", button(t("compose.addSeat"), () => this.#addSeat(), { picture: "plus" }))],
      ["shared", [{ ...others, topic: 0 }], () => this.#shared()],
    ];
    const focused = document.activeElement;
    const before = this.#parts;
    this.#parts = new Map(wanted.map(([name, data, make]) => {
      const [element, drawn] = before.get(name) ?? [];
      const current = drawn === JSON.stringify(data) || (typing && element?.contains(focused));
      const made = current ? element : make();
      if (!current) element?.replaceWith(made);
      return [name, [made, JSON.stringify(data)]];
    }));
    if (before.size !== this.#parts.size) fill(this.element, [...this.#parts.values()].map(([element]) => element));
    if (focused !== document.activeElement) this.#refocus(focused);
  }

  /** Shows each error at the nearest field, and gives for each the element that it is in. */
  mark(errors) {
    this.element.querySelectorAll(".problem").forEach((old) => old.remove());
    this.element.querySelectorAll("[aria-invalid]").forEach((old) => (old.ariaInvalid = null));
    const places = new Map([...this.element.querySelectorAll("[data-path]")].map((each) => [each.dataset.path, each]));
    return errors.map(({ message, path = [] }) => {
      const around = path.map((_, n) => places.get(JSON.stringify(path.slice(0, path.length - n))));
      const place = around.find(Boolean);
      place?.append(h("p.problem", { "aria-hidden": "true" }, message));
      if (place?.matches(".field")) place.querySelector("[data-focus]").ariaInvalid = "true";
      return place;
    });
  }

  #refocus(old) {
    const twin = [...this.element.querySelectorAll("[data-focus]")].find(({ dataset }) => dataset.focus === old.dataset.focus);
    twin?.focus();
    if (typeof old.selectionStart === "number") twin?.setSelectionRange(old.selectionStart, old.selectionEnd);
  }

  #commit(keys, typing = false, more = {}) {
    this.#draft.change({ keys, ...more });
    this.draw(typing);
  }

  #topic() {
    const { topic, vars } = this.#keys;
    const oninput = ({ target }) => this.#edit(["topic"], target.value, true);
    const values = new Fields(vars ?? {}, ["vars"], (path, value) => this.#edit(path, value ?? null, true));
    return h("div.stack", { "data-path": '["vars"]' },
      new Fields({ topic }, [], this.#edit).text("topic", { long: true, class: "topic", oninput }),
      Object.keys(vars ?? {}).map((name) => values.text(name, { long: true })));
  }

  #procedure(kind, seats) {
    const own = { ...(isTable(this.#keys.protocol) && this.#keys.protocol), type: kind };
    const edit = (path, value, typing) => {
      const { protocol } = this.#keys;
      const keys = isTable(protocol) ? this.#keys : { ...this.#keys, protocol: { type: kind } };
      this.#commit(withValue(keys, path, value), typing);
    };
    const fields = new Fields(own, ["protocol"], edit);
    const kinds = Object.keys(PROCEDURES).map((each) => [each, named("kind", each)]);
    return h("section.card", { "data-path": '["protocol"]' },
      h("div.fields", fields.choice("type", kinds, (next) => this.#changeKind(kind, next)),
        kind in PROCEDURES && h("p.faint.about", t(`about.${kind}`))),
      kind in PROCEDURES && h("div.fields", PROCEDURES[kind](fields, seats)),
      fields.rest());
  }

  /** What was set for one kind is put by, for a return to it. */
  #changeKind(old, next) {
    const { based_on: _, ...keys } = this.#keys;
    const putBy = { ...this.#draft.parts.putBy, [old]: keys.protocol };
    const chaired = ["debate", "meeting", "council"].includes(next) && keys.protocol?.chair;
    const protocol = putBy[next] ?? { type: next, ...(chaired && { chair: chaired }) };
    this.#commit({ ...keys, protocol }, false, { putBy });
  }

  #seat(n, kind, seats, files) {
    const seat = this.#keys.agents[n];
    const fields = new Fields(seat, ["agents", n], this.#edit);
    const naming = {
      placeholder: seat.personas && t("compose.personas"),
      onblur: () => (this.#renaming = null),
      oninput: ({ target }) => this.#rename(n, target.value),
    };
    const id = JSON.stringify(["agents", n]);
    return h(`div.seat.c${n % 8}`, { role: "group", "aria-label": t("compose.newSeat", { n: n + 1 }), "data-path": id },
      h("div.fields",
        fields.text("name", naming),
        ("count" in seat || seat.personas) && fields.number("count"),
        !seat.human && fields.text("model", { placeholder: t("compose.usual"), spellcheck: "false", autocapitalize: "off" }),
        fields.flag("human"),
        this.#keys.agents.length > 1 && iconButton("close", t("compose.dropSeat"), () => this.#dropSeat(n))),
      fields.text("role", { long: true }),
      (kind === "debate" || seat.stance) && fields.text("stance", { long: true }),
      kind === "chat" && fields.ticks("handoffs", seats.filter(([name]) => name !== seat.name)),
      fields.ticks("documents", files.map((name) => [name, name]), (chosen) => this.#giveFiles(n, chosen)),
      h("div.settings", fields.rest()));
  }

  #shared() {
    const { limits = {}, documents } = this.#keys;
    const fields = new Fields(this.#keys, [], this.#edit);
    const caps = new Fields(limits ?? {}, ["limits"], this.#edit);
    fields.skip("topic", "vars", "agents", "protocol", "limits", "description");
    // The list of files says who gets those that were uploaded.
    if (asList(documents).every((each) => this.#uploads.files.some(({ name }) => name === each))) fields.skip("documents");
    return h("section.card", { "data-path": '["limits"]' },
      h("h2.eyebrow", t("compose.shared")),
      fields.lines("rules"),
      h("div.fields",
        fields.choice("language", [["", t("compose.topicsLanguage")], ["en", "English"], ["zh", "中文"]]),
        LIMITS.map((key) => caps.number(key)),
        fields.flag("evidence", "required")),
      caps.rest(), fields.rest());
  }

  /** From the keys as they were before, since a half-typed name may be some other word in them. */
  #rename(n, name) {
    const { agents } = this.#keys;
    if (this.#renaming?.n !== n) this.#renaming = { n, keys: this.#keys };
    const known = this.#draft.parts.knownAs?.[n] ?? this.#renaming.keys.agents[n].name;
    this.#renaming.known ??= known;
    const { keys, known: old } = this.#renaming;
    // While the name is empty or another seat's, the rest go on knowing it by its last good one.
    const usable = name.trim() && !agents.some((other, at) => at !== n && other.name === name);
    const followed = usable && old ? withSeatRenamed(keys, old, name) : keys;
    const knownAs = { ...this.#draft.parts.knownAs, [n]: usable ? undefined : old };
    this.#commit(withValue(followed, ["agents", n, "name"], name), true, { knownAs });
  }

  #addSeat() {
    const { agents } = this.#keys;
    let n = agents.length + 1;
    while (agents.some(({ name }) => name === t("compose.newSeat", { n }))) n += 1;
    this.#commit({ ...this.#keys, agents: [...agents, { name: t("compose.newSeat", { n }) }] });
    const [card] = this.#parts.get(agents.length);
    card.querySelector("input").focus();
    card.querySelector("input").select();
  }

  #dropSeat(n) {
    const { name, documents } = this.#keys.agents[n];
    const agents = this.#keys.agents.toSpliced(n, 1);
    const hasTwin = agents.some((other) => other.name === name);
    const keys = { ...this.#keys, agents };
    this.#commit(hasTwin ? keys : withSeatRenamed(keys, name, undefined), false, { knownAs: {} });
    const freed = this.#uploads.files.map((file) => file.name)
      .filter((file) => asList(documents).includes(file) && !holdersOf(agents, file).length);
    if (freed.length) toast(t("compose.nowShared", { names: someNames(freed) }));
    this.#parts.get("adder")[0].querySelector("button").focus();
  }

  /** A file that is given to a seat is no longer everyone's. */
  #giveFiles(n, chosen) {
    const keys = withValue(this.#keys, ["agents", n, "documents"], chosen.length ? chosen : undefined);
    this.#commit(withoutFiles(keys, chosen, { ofSeats: false }));
  }
}

export function holdersOf(seats, file) {
  const pathsIn = (entry) => asList(entry).flatMap((each) => (isTable(each) ? pathsIn(each.paths) : each));
  const holds = ({ documents }) => pathsIn(documents).some((path) => String(path).split(/[/\\]/).at(-1) === file);
  return seats.filter(holds).map(({ name }) => name);
}

export function withoutFiles(keys, names, { ofSeats }) {
  const without = (holder) => {
    const left = asList(holder.documents).filter((each) => !names.includes(each));
    const same = left.length === asList(holder.documents).length;
    return same ? holder : withValue(holder, ["documents"], left.length ? left : undefined);
  };
  return without(ofSeats ? { ...keys, agents: keys.agents.map(without) } : keys);
}

/** A copy with one value set or, if it is undefined, removed. */
function withValue(holder, [key, ...rest], value) {
  const inner = rest.length ? withValue(holder[key] ?? {}, rest, value) : value;
  if (Array.isArray(holder)) return holder.with(key, inner);
  const { [key]: _, ...others } = holder;
  const emptied = key === "limits" && isTable(inner) && !Object.keys(inner).length;
  return inner === undefined || emptied ? others : { ...holder, [key]: inner };
}
