// How a value went: a line for each seat, or for a crowd its mean or its shares. Only real values.

import { h } from "../dom.js";
import { asText, brief, exact, number, percent, t } from "../words/index.js";
import { shareBars } from "./bars.js";
import { chart } from "./chart.js";

const FEW = 8;
const MOST_BARS = 12;
const LONGEST_CHOICE = 60;
const MOST_MOMENTS = 120;

/**
 * `points` are `{x, seat, value}` in order of `x`, and `xs` the places where there might be some.
 * With `lasting`, a value holds until the seat's next. Gives `{body, rows}` for a figure.
 */
export function course(points, log, { name, axis, xs, lasting = false }) {
  const given = points.map(({ value }) => value).filter((value) => value !== null);
  const seats = [...new Set(points.map(({ seat }) => seat))];
  const moments = lasting ? momentsOf(points, xs) : xs;
  const steps = snapshots(points, lasting ? thinned(moments) : moments, lasting);
  const plot = given.length > 0 && plotOf(given, steps, seats, log);
  const missing = points.length - given.length;
  const words = (step) => `${t(lasting ? "course.after" : "course.round", { n: step.x })} ${
    [...(step.values.size ? plot.told(step) : [t("course.none")]), ...missingIn(step)].join(" · ")}`;
  const single = !lasting && seats.length > FEW && points[0].x === points.at(-1).x;
  const body = !plot ? h("p.faint", given.length > 0 && t("course.freeText"))
    : (single && spread(given, points[0].x)) || chart(plot, steps.map((step) => ({ x: step.x, words: words(step) })), { name, axis, lasting });
  return {
    body: [
      body,
      missing > 0 && !lasting && h("p.missing", t("course.missingOf", { missing, n: points.length })),
      steps.length < moments.length && h("p.faint", t("course.thinned", { shown: steps.length, n: moments.length })),
    ],
    rows: () => [[axis, t("seat"), name], ...points.map(({ x, seat, value }) => [x, seat ?? "", value])],
  };
}

const missingIn = ({ missing }) => (missing ? [t("course.missing", { n: missing })] : []);

const momentsOf = (points, xs) => [...new Set([...points.map(({ x }) => x), ...xs])];

function thinned(xs) {
  const stride = Math.ceil(xs.length / MOST_MOMENTS);
  return xs.filter((_, n) => n % stride === 0 || n === xs.length - 1);
}

/** Everyone's value at each moment, and how many were asked and gave none. */
function snapshots(points, xs, lasting) {
  const held = new Map();
  let next = 0;
  return xs.map((x) => {
    if (!lasting) held.clear();
    for (; points[next]?.x <= x; next++) held.set(points[next].seat, points[next].value);
    const values = new Map([...held].filter(([, value]) => value !== null));
    return { x, values, missing: held.size - values.size };
  });
}

/** Null for free text, which has no shape to draw. */
function plotOf(given, steps, seats, log) {
  const all = (type) => given.every((value) => typeof value === type);
  if (all("number")) return seats.length <= FEW ? bySeat(steps, seats, null, log) : byMean(steps);
  // Both answers are on the scale, or a no from everyone would be drawn at the top.
  const choices = all("boolean") ? [t("yes"), t("no")] : [...new Set(given.map((value) => asText(value)))];
  if (choices.length > FEW || choices.some((choice) => choice.length > LONGEST_CHOICE)) return null;
  if (seats.length <= FEW) return bySeat(steps, seats, choices, log);
  return byShare(steps, all("boolean") ? choices.slice(0, 1) : choices);
}

function bySeat(steps, seats, choices, log) {
  const level = (value) => (choices ? choices.length - 1 - choices.indexOf(asText(value)) : value);
  const labelOf = (seat) => seat ?? t("course.world");
  const lines = seats.map((seat, n) => ({
    label: labelOf(seat),
    kind: log.colour(seat),
    // Seats that agree would hide one another.
    nudge: choices ? (n - (seats.length - 1) / 2) * Math.min(4, 40 / choices.length / seats.length) : 0,
    ys: steps.map(({ values }) => (values.has(seat) ? level(values.get(seat)) : null)),
  }));
  const told = ({ values }) => [...values].map(([seat, value]) => `${labelOf(seat)} ${choices ? asText(value) : exact(value)}`);
  if (!choices) return { lines, told, ...scale(lines) };
  return { lines, told, ticks: choices.map((choice) => [level(choice), choice]), low: -0.4, high: choices.length - 0.6 };
}

const countOf = (values, choice) => values.filter((value) => asText(value) === choice).length;

function byShare(steps, choices) {
  const count = ({ values }, choice) => countOf([...values.values()], choice);
  const lines = choices.map((choice, n) => ({
    label: choice,
    kind: `c${n}`,
    ys: steps.map((step) => (step.values.size ? count(step, choice) / step.values.size : null)),
  }));
  const told = (step) => choices.map((choice) => t("course.share",
    { choice, share: percent(count(step, choice) / step.values.size), count: count(step, choice), n: step.values.size }));
  return { lines, told, low: 0, high: 1, ticks: [0, 0.5, 1].map((y) => [y, percent(y)]) };
}

const mean = (all) => all.reduce((a, b) => a + b) / all.length;
const highest = (all) => all.reduce((a, b) => Math.max(a, b));
const lowest = (all) => all.reduce((a, b) => Math.min(a, b));
const rounded = (value) => exact(Number(value.toPrecision(4)));

function byMean(steps) {
  const figures = [[t("course.mean"), "c0", mean], [t("course.highest"), "bound", highest], [t("course.lowest"), "bound", lowest]];
  const lines = figures.map(([label, kind, of]) =>
    ({ label, kind, ys: steps.map(({ values }) => (values.size ? of([...values.values()]) : null)) }));
  const told = ({ values }) => figures.map(([label, , of]) => `${label} ${rounded(of([...values.values()]))}`);
  return { lines, told, ...scale(lines) };
}

function scale(lines) {
  const ys = [0, ...lines.flatMap((line) => line.ys).filter((y) => y !== null)];
  const low = lowest(ys);
  const high = highest(ys) > low ? highest(ys) : low + 1;
  const label = (y) => (Math.abs(y) < 1e4 ? rounded(y) : brief(y));
  return { low, high, ticks: [low, (low + high) / 2, high].map((y) => [y, label(y)]) };
}

/** A crowd's answers on one occasion, as a survey has them. */
function spread(given, round) {
  const numeric = typeof given[0] === "number";
  const answers = typeof given[0] === "boolean" ? [true, false] : [...new Set(given)];
  if (answers.length > MOST_BARS) return null;
  const counts = answers.sort((a, b) => (numeric ? a - b : 0)).map((answer) => [asText(answer), countOf(given, asText(answer))]);
  const told = [t("course.answered", { n: given.length }), numeric && `${t("course.mean")} ${number(mean(given))}`];
  return [
    shareBars(counts, given.length),
    h("p.faint", `${t("course.round", { n: round })} ${told.filter(Boolean).join(" · ")}`),
  ];
}
