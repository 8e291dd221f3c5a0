// Horizontal bars: a tally's counts, a crowd's answers, and what each seat has spent.

import { h, svg } from "../dom.js";
import { brief, dollars, named, number, percent, t } from "../words/index.js";

const MOST_SEATS = 8;
const KINDS = ["input", "cached", "output"];

/** Each row has a `label`, a `figure`, a `kind` and `parts`: `[class, size]` pairs, end to end. */
function bars(rows, longest = Math.max(...rows.map(({ parts }) => total(parts))) || 1) {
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

/** A tally's event as its bars and its outcome. */
export const tallyBars = ({ block, method, event }) => [
  bars(block.bars.map(({ option, count, length, won }) =>
    ({ label: option, figure: number(count), kind: won ? "won" : "", parts: [["votes", length]] }))),
  h("p.faint", [unitOf(method ?? event.method), ...block.outcome].filter(Boolean).join(" ")),
];

const unitOf = (method) => named("unit", method) !== method && named("unit", method);

export const tally = (event) => ({
  body: tallyBars(event),
  rows: () => [[t("column.option"), t("tally")], ...event.block.bars.map(({ option, count }) => [option, count])],
});

/** `counts` are `[answer, count]` pairs. */
export const shareBars = (counts, all) => bars(counts.map(([label, count]) =>
  ({ label, kind: "c0", figure: `${percent(count / all)} (${number(count)})`, parts: [["votes", count]] })), all);

export function spending(log) {
  const size = ([, own]) => own.input + own.cached + own.output;
  const seats = [...log.spending].sort((a, b) => size(b) - size(a));
  // A service that reports no usage has not used nothing.
  const row = ([seat, own]) => ({
    label: seat,
    kind: log.colour(seat),
    parts: own.unknown ? [] : KINDS.map((part) => [part, own[part]]),
    figure: own.unknown ? t("unknown") : brief(size([seat, own])),
  });
  const rest = seats.length - MOST_SEATS;
  const { calls, tokens, cost } = log.usage;
  const figure = (value, write, label) =>
    h("div", h("dt", label), h("dd", value === null ? h("small", t("unknown")) : write(value)));
  return {
    body: [
      h("dl.figures",
        figure(calls, number, t("spending.calls")),
        figure(tokens, brief, t("spending.tokens")),
        figure(cost, dollars, t("spending.cost"))),
      bars(seats.slice(0, MOST_SEATS).map(row)),
      h("ul.legend", KINDS.map((part) => h(`li.${part}`, t(`spending.${part}`))),
        rest > 0 && h("li.bare", t("spending.rest", { n: rest }))),
    ],
    rows: () => [
      [t("seat"), ...KINDS.map((part) => t(`spending.${part}`))],
      ...seats.map(([seat, own]) => [seat, ...KINDS.map((part) => (own.unknown ? null : own[part]))]),
    ],
  };
}
