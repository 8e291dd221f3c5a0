// Horizontal bars: a tally's counts, and what each seat has spent.

import { h, svg } from "../dom.js";
import { brief, dollars, number, say, t } from "../words/index.js";

const MOST_SEATS = 8;
const KINDS = ["input", "cached", "output"];

/** Each row has a `label`, a `figure`, a `kind` and `parts`: `[class, size]` pairs, end to end. */
function bars(rows) {
  const longest = Math.max(...rows.map(({ parts }) => total(parts))) || 1;
  const share = (size) => `${(100 * size) / longest}%`;
  return h("table.bars", h("tbody", rows.map(({ label, figure, kind, parts }) =>
    h(`tr.${kind}`,
      h("th", { scope: "row" }, label),
      h("td", svg("svg", { "aria-hidden": "true" },
        svg("rect.track", { width: "100%", height: "100%" }),
        parts.map(([part, size], n) => svg(`rect.${part}`,
          { x: share(total(parts.slice(0, n))), width: share(size), height: "100%" })))),
      h("td", figure)))));
}

const total = (parts) => parts.reduce((sum, [, size]) => sum + size, 0);

/** A tally's block as its bars and its outcome. */
export const tallyBars = (block) => [
  bars(block.bars.map(({ option, count, length, won }) =>
    ({ label: option, figure: number(count), kind: won ? "won" : "", parts: [["votes", length]] }))),
  h("p.faint", block.outcome.map((each) => say(each)).join(" ")),
];

export function spending(log) {
  const row = (label, kind, spent) => {
    const parts = KINDS.map((part) => [part, spent.reduce((sum, own) => sum + own[part], 0)]);
    return { label, kind, parts, figure: brief(total(parts)) };
  };
  const size = ([, own]) => own.input + own.cached + own.output;
  const seats = [...log.spending].sort((a, b) => size(b) - size(a));
  const rows = seats.slice(0, MOST_SEATS).map(([seat, own]) => row(seat, log.colour(seat), [own]));
  const rest = seats.length - rows.length;
  const { calls, tokens, cost } = log.usage;
  const figure = (value, write, label) =>
    h("div", h("dt", label), h("dd", value === null ? h("small", t("unknown")) : write(value)));
  return [
    h("dl.figures",
      figure(calls, number, t("spending.calls")),
      figure(tokens, brief, t("spending.tokens")),
      figure(cost, dollars, t("spending.cost"))),
    bars(rows),
    h("ul.legend", KINDS.map((part) => h(`li.${part}`, t(`spending.${part}`))),
      rest > 0 && h("li.bare", t("spending.rest", { n: rest }))),
  ];
}
