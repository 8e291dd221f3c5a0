// The fields that each kind of conversation has. Its other keys appear once the YAML gives them.

import { named, t } from "../words/index.js";

const options = (family, values) => values.map((value) => [value, named(family, value)]);
/** The first is what the protocol does if it is not told. */
const withDefault = (family, [usual, ...others]) => [["", named(family, usual)], ...options(family, others)];

/** Each is given the protocol's Fields, and the seats as `[name, name]` pairs. */
export const PROCEDURES = {
  debate: (fields, seats) => [
    fields.choice("chair", [["", t("compose.nobody")], ...seats]),
    fields.number("rounds", 2),
    fields.number("max_words"),
    fields.ticks("judge", seats),
    fields.ticks("phases", options("phase", ["opening", "rebuttal", "cross-examination", "closing"])),
  ],
  meeting: (fields, seats) => [
    fields.choice("chair", [["", t("compose.firstSeat")], ...seats]),
    fields.choice("order", withDefault("order", ["sequential", "concurrent"])),
    fields.number("rounds", 2),
    fields.lines("agenda"),
    fields.lines("output"),
  ],
  parliament: (fields) => [
    fields.choice("method", withDefault("method", ["plurality", "approval", "borda", "runoff", "condorcet"])),
    fields.number("discussion", 0),
    fields.flag("amend"),
  ],
  panel: (fields) => [fields.number("rounds", 0), fields.lines("options")],
  council: (fields, seats) => [
    fields.choice("chair", [["", t("compose.addedChair")], ...seats]),
    fields.lines("options"),
  ],
  chat: () => [],
  rounds: (fields) => [
    fields.choice("order", withDefault("order", ["sequential", "random", "concurrent", "moderated", "hands"])),
    fields.number("rounds", 3),
  ],
};

export const kindOf = ({ protocol }) => (typeof protocol === "string" ? protocol : protocol?.type) ?? "rounds";
