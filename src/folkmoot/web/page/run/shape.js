// Fields for a typed answer, made from its JSON Schema.

import { field, group, select, tick } from "../controls.js";
import { h } from "../dom.js";
import { asText, named } from "../words/index.js";
import { sayingBox } from "./unsent.js";

/**
 * Gives `{element, read}`, or null if the schema is beyond a plain form. With `unchosen`, a list
 * starts empty, so that nothing goes to whoever happens to come first.
 */
export function shapeForm(schema, { unchosen = false } = {}) {
  const parts = Object.entries(schema?.properties ?? {}).map(([name, inner]) =>
    [name, partFor(named("field", name), inner, unchosen)]);
  if (!parts.length || parts.some(([, part]) => !part)) return null;
  return {
    element: h("div.shape", parts.map(([, part]) => part.element)),
    read: () => Object.fromEntries(parts.map(([name, part]) => [name, part.read()])),
  };
}

function partFor(name, schema, unchosen) {
  // A ballot that allows abstention may be null, and Pass is the way to abstain.
  const kinds = schema.anyOf?.filter(({ type }) => type !== "null");
  if (kinds) return kinds.length === 1 ? partFor(name, kinds[0], unchosen) : null;
  const choices = schema.enum ?? (schema.type === "boolean" && [true, false]);
  if (choices) return choice(name, choices, unchosen && choices.length > 1 ? "" : 0);
  if (schema.type === "string") {
    const box = sayingBox(name, { required: schema.minLength > 0, maxlength: schema.maxLength });
    return { element: box, read: () => box.value };
  }
  if (schema.type === "integer" || schema.type === "number") {
    const step = schema.type === "integer" ? 1 : "any";
    const input = h("input", { type: "number", required: true, step, min: schema.minimum, max: schema.maximum });
    return { element: field(name, input), read: () => Number(input.value) };
  }
  const options = schema.items?.enum;
  if (options) return schema.minItems >= options.length ? ranking(name, options) : several(name, options);
  const inner = shapeForm(schema);
  return inner && { ...inner, element: group(name, inner.element) };
}

function choice(name, options, chosen) {
  const listed = options.map((option, n) => [n, asText(option)]);
  const list = select(chosen === "" ? [["", ""], ...listed] : listed, chosen, { required: true });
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
  const ticks = options.map((option) => tick(asText(option), false));
  return { element: group(name, ticks), read: () => options.filter((_, n) => ticks[n].firstChild.checked) };
}
