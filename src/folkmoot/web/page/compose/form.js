// The topic and the seats as a form. A seat's other keys are kept as they were written.

import { button, field, iconButton, textarea } from "../controls.js";
import { fill, h } from "../dom.js";
import { t } from "../words/index.js";

/** `onchange` is given `{topic}` or `{seats}`. */
export function scenarioForm(topic, agents, onchange) {
  const seats = structuredClone(agents);
  const list = h("div.stack");
  const changed = () => onchange({ seats });
  const adder = button(t("compose.addSeat"), add, { picture: "plus" });
  function draw() {
    fill(list, seats.map((seat, n) => seatFields(seat, n, changed, () => drop(n))));
  }
  function add() {
    seats.push({ name: t("compose.newSeat", { n: seats.length + 1 }) });
    draw();
    changed();
    list.lastChild.querySelector("input").select();
  }
  function drop(n) {
    seats.splice(n, 1);
    draw();
    changed();
    adder.focus();
  }
  draw();
  const oninput = ({ target }) => onchange({ topic: target.value });
  return h("div.stack",
    field(t("compose.topic"), textarea(topic, { class: "topic", oninput })),
    h("h2.eyebrow", t("seats")), list, h("div", adder));
}

function seatFields(seat, n, changed, drop) {
  const set = (key, value) => {
    if (value) seat[key] = value;
    else delete seat[key];
    changed();
  };
  // A mapping, such as a model with its address, can only be edited as YAML.
  const bound = (key, placeholder) => (typeof (seat[key] ?? "") === "string"
    ? { placeholder, oninput: ({ target }) => set(key, target.value) }
    : { placeholder: t("compose.inYaml"), disabled: true });
  const text = (key) => (typeof seat[key] === "string" ? seat[key] : "");
  const model = field(t("model"), h("input", { value: text("model"), ...bound("model", t("compose.usual")) }));
  model.hidden = Boolean(seat.human);
  const onchange = ({ target }) => set("human", (model.hidden = target.checked));
  const count = ({ target }) => set("count", Number(target.value));
  return h(`div.seat.c${n % 8}`, { role: "group", "aria-label": t("compose.newSeat", { n: n + 1 }) },
    h("div.cluster",
      field(t("compose.name"),
        h("input", { value: text("name"), ...bound("name", seat.personas && t("compose.personas")) })),
      (seat.count || seat.personas)
        && field(t("compose.count"), h("input", { type: "number", min: 1, value: seat.count, oninput: count })),
      model,
      h("label.tick", h("input", { type: "checkbox", checked: Boolean(seat.human), onchange }), t("compose.human")),
      iconButton("close", t("compose.dropSeat"), drop)),
    field(t("compose.role"), textarea(text("role"), { rows: 1, ...bound("role") })),
    seat.stance && field(t("compose.stance"), textarea(text("stance"), { rows: 1, ...bound("stance") })));
}
