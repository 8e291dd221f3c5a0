// Makes all that names a seat follow it when it is renamed, or go when it is removed.

import { isTable } from "../values.js";

/** Keys whose words may happen to be a seat's name, and are not one. */
const OWN_WORDS = new Set(["type", "order", "method", "answer", "agenda", "output", "options", "phases",
  "rubric", "track", "places", "notices", "name", "next", "otherwise", "result", "message", "ask"]);
/** Within these, a mapping's keys may be seats. */
const BY_SEAT = new Set(["world", "weights", "parts"]);

/** With `now` undefined, each mention of the seat is dropped. */
export function withSeatRenamed(keys, old, now) {
  const swap = (word) => (word === old ? now : word);
  function follow(value, bySeat) {
    if (Array.isArray(value)) return value.map((item) => follow(item, bySeat)).filter(isKept);
    if (!isTable(value)) return swap(value);
    return mapped(value, (key, inner) => [
      bySeat && !OWN_WORDS.has(key) ? swap(key) : key,
      OWN_WORDS.has(key) ? inner : follow(inner, bySeat || BY_SEAT.has(key)),
    ]);
  }
  // A condition's keys are dotted, or nested, and a seat comes after `agents`.
  const condition = (changes) => mapped(changes, (key, value) => {
    if (key === "agents" && isTable(value)) return [key, mapped(value, (seat, own) => [swap(seat), own])];
    if (`${key}.`.startsWith(`agents.${old}.`)) return [now && key.replace(`agents.${old}`, () => `agents.${now}`), value];
    const steps = key.split(".");
    if (steps[0] !== "protocol" || OWN_WORDS.has(steps.at(-1))) return [key, value];
    const bySeat = steps.some((step) => BY_SEAT.has(step));
    const followed = bySeat ? steps.map(swap) : steps;
    return [followed.every(isKept) ? followed.join(".") : undefined, follow(value, bySeat)];
  });
  const seat = (own) => mapped(own, (key, value) => [key, key === "handoffs" ? follow(value) : value]);
  return {
    ...keys,
    agents: keys.agents.map(seat),
    ...(isTable(keys.protocol) && { protocol: follow(keys.protocol, false) }),
    ...(keys.conditions && { conditions: mapped(keys.conditions, (name, own) => [name, condition(own)]) }),
  };
}

const isKept = (value) => value !== undefined;

const mapped = (table, change) => Object.fromEntries(
  Object.entries(table).map(([key, value]) => change(key, value)).filter((pair) => pair.every(isKept)));
