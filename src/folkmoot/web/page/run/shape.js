// Fields for a typed answer, made from its JSON Schema.

import { field, select } from "../controls.js";
import { h } from "../dom.js";
import { asText, named } from "../words/index.js";

/** Gives `{element, read}`, or null if the schema is beyond a plain form. */
export function shapeForm(schema) {
  const parts = Object.entries(schema?.properties ?? {}).map(([name, inner]) =>
    [name, partFor(named("field", name), inner)]);
  if (!parts.length || parts.some(([, part]) => !part)) return null;
  return {
    element: h("div.shape", parts.map(([, part]) => part.element)),
    read: () => Object.fromEntries(parts.map(([name, part]) => [name, part.read()])),
  };
}

function partFor(name, schema) {
  // A ballot that allows abstention may be null, and Pass is the way to abstain.
  const kinds = schema.anyOf?.filter(({ type }) => type !== "null");
  if (kinds) return kinds.length === 1 ? partFor(name, kinds[0]) : null;
  if (schema.enum) return choice(name, schema.enum);
  if (schema.type === "boolean") return choice(name, [true, false]);
  if (schema.type === "string") return typed(name, {}, String);
  if (schema.type === "integer" || schema.type === "number") {
    const step = schema.type === "integer" ? 1 : "any";
    const bounds = { min: schema.minimum, max: schema.maximum };
    return typed(name, { type: "number", required: true, step, ...bounds }, Number);
  }
  const options = schema.items?.enum;
  if (options) return schema.minItems >= options.length ? ranking(name, options) : several(name, options);
  const inner = shapeForm(schema);
  return inner && { ...inner, element: group(name, inner.element) };
}

const group = (name, children) => h("fieldset", h("legend", name), h("div.cluster", children));

function typed(name, attributes, convert) {
  const input = h("input", attributes);
  return { element: field(name, input), read: () => convert(input.value) };
}

function choice(name, options, chosen = 0) {
  const list = select(options.map((option, n) => [n, asText(option)]), chosen);
  return { element: field(name, list), read: () => options[list.value] };
}

function ranking(name, options) {
  const places = options.map((_, n) => choice(`${n + 1}.`, options, n));
  const lists = places.map(({ element }) => element.querySelector("select"));
  for (const list of lists) {
    // No option may be ranked twice, so its old place takes the one that was pushed out.
    list.addEventListener("change", () => {
      const unplaced = options.findIndex((_, n) => lists.every(({ selectedIndex }) => selectedIndex !== n));
      const twin = lists.find((other) => other !== list && other.value === list.value);
      if (twin) twin.selectedIndex = unplaced;
    });
  }
  return {
    element: group(name, places.map(({ element }) => element)),
    read: () => places.map(({ read }) => read()),
  };
}

function several(name, options) {
  const boxes = options.map(() => h("input", { type: "checkbox" }));
  return {
    element: group(name, boxes.map((box, n) => h("label.tick", box, asText(options[n])))),
    read: () => options.filter((_, n) => boxes[n].checked),
  };
}
