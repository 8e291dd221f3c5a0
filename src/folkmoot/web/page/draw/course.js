// How a value went over time: a line for each seat, or for a crowd its mean or its shares.

import { h, svg } from "../dom.js";
import { asText, brief, percent, t } from "../words/index.js";

const WIDTH = 300;
const HEIGHT = 132;
const FEW = 8;
const MOST_STEPS = 60;
const LONGEST_LABEL = 14;

/**
 * `points` are `{x, seat, value}` in order of `x`. With `lasting`, a value holds until the seat's
 * next, up to `until`. Gives null for free text, which has no shape to draw.
 */
export function course(points, log, { name, axis, lasting = false, until = 0 }) {
  const numeric = points.every(({ value }) => typeof value === "number");
  const choices = numeric ? null : [...new Set(points.map(({ value }) => asText(value)))];
  if (choices && (choices.length > FEW || choices.some((choice) => choice.length > 60))) return null;
  const seats = [...new Set(points.map(({ seat }) => seat))];
  const steps = snapshots(points, lasting, until);
  const plot = seats.length <= FEW ? bySeat(steps, seats, choices, log)
    : choices ? byShare(steps, choices)
    : byMean(steps);
  return [
    chart(plot, steps.map(({ x }) => x), name, axis),
    h("ul.legend", plot.lines.map(({ label, kind }) => h(`li.${kind}`, label))),
  ];
}

/** Everyone's value at each of a bounded number of moments. */
function snapshots(points, lasting, until) {
  // A value that lasts is still the old one just before it changes.
  const moments = points.flatMap(({ x }) => (lasting && x > points[0].x ? [x - 1, x] : x));
  const xs = [...new Set(moments)].sort((a, b) => a - b);
  if (lasting && until > xs.at(-1)) xs.push(until);
  const stride = Math.ceil(xs.length / MOST_STEPS);
  const values = new Map();
  const steps = [];
  let next = 0;
  xs.forEach((x, n) => {
    if (!lasting) values.clear();
    for (; points[next]?.x === x; next++) values.set(points[next].seat, points[next].value);
    if (n % stride === 0 || n === xs.length - 1) steps.push({ x, values: new Map(values) });
  });
  return steps;
}

function bySeat(steps, seats, choices, log) {
  const level = (value) => (choices ? choices.length - 1 - choices.indexOf(asText(value)) : value);
  const lines = seats.map((seat, n) => ({
    label: seat,
    kind: log.colour(seat),
    // Seats that agree would hide one another.
    nudge: choices ? (n - (seats.length - 1) / 2) * Math.min(4, 40 / choices.length / seats.length) : 0,
    points: steps.filter(({ values }) => values.has(seat))
      .map(({ x, values }) => [x, level(values.get(seat))]),
  }));
  if (!choices) return { lines, ...scale(lines) };
  const ticks = choices.map((choice) => [level(choice), choice]);
  return { lines, ticks, low: -0.4, high: choices.length - 0.6 };
}

function byShare(steps, choices) {
  const share = (values, choice) =>
    [...values.values()].filter((value) => asText(value) === choice).length / values.size;
  const lines = choices.map((choice, n) => ({
    label: choice,
    kind: `c${n}`,
    points: steps.map(({ x, values }) => [x, share(values, choice)]),
  }));
  return { lines, low: 0, high: 1, ticks: [0, 0.5, 1].map((y) => [y, percent(y)]) };
}

function byMean(steps) {
  const line = (label, kind, of) =>
    ({ label, kind, points: steps.map(({ x, values }) => [x, of([...values.values()])]) });
  const lines = [
    line(t("course.mean"), "c0", (all) => all.reduce((a, b) => a + b) / all.length),
    line(t("course.highest"), "bound", (all) => all.reduce((a, b) => Math.max(a, b))),
    line(t("course.lowest"), "bound", (all) => all.reduce((a, b) => Math.min(a, b))),
  ];
  return { lines, ...scale(lines) };
}

function scale(lines) {
  const ys = lines.flatMap(({ points }) => points.map(([, y]) => y));
  const low = Math.min(0, ...ys);
  const high = Math.max(low + 1, ...ys);
  return { low, high, ticks: [low, (low + high) / 2, high].map((y) => [y, brief(y)]) };
}

export const clipped = (text, most) =>
  [...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text;

/** Roughly, in the drawings' units: a Chinese character is twice as wide as a letter. */
export const widthOf = (text) => [...text].reduce((sum, c) => sum + (c > "\u2e7f" ? 11 : 5.8), 0);

function chart({ lines, ticks, low, high }, xs, name, axis) {
  const labels = ticks.map(([, label]) => clipped(label, LONGEST_LABEL));
  const left = Math.min(Math.max(...labels.map(widthOf)) + 10, WIDTH / 2);
  const [first, last] = [xs[0], xs.at(-1)];
  const across = (x) => left + 4 + ((x - first) / (last - first || 1)) * (WIDTH - left - 10);
  const up = (y) => HEIGHT - 24 - ((y - low) / (high - low)) * (HEIGHT - 32);
  const foot = (x, anchor, text) => svg("text", { x, y: HEIGHT - 4, "text-anchor": anchor }, text);
  return svg("svg.drawing", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": name },
    ticks.map(([y, label], n) => [
      svg("line.grid", { x1: left, x2: WIDTH, y1: up(y), y2: up(y) }),
      svg("text", { x: left - 6, y: up(y) + 3.5, "text-anchor": "end" }, labels[n], svg("title", label)),
    ]),
    foot(across(first), "middle", brief(first)),
    foot((left + WIDTH) / 2, "middle", axis),
    last > first && foot(WIDTH, "end", brief(last)),
    lines.map(({ label, kind, points, nudge = 0 }) => {
      const spots = points.map(([x, y]) => [across(x), up(y) + nudge]);
      return svg(`g.line.${kind}`, svg("title", label),
        svg("polyline", { points: spots.join(" ") }),
        spots.slice(-1).map(([cx, cy]) => svg("circle", { cx, cy, r: 3 })));
    }));
}
