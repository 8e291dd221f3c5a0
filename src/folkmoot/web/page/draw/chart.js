// Lines and dots on two axes, whose values can be read by pointing or with the arrow keys.

import { fill, h, svg } from "../dom.js";
import { brief } from "../words/index.js";
import { clipped, widthOf } from "./text.js";

const WIDTH = 300;
const HEIGHT = 132;
const LONGEST_LABEL = 14;
const MOST_DOTTED = 60;
const APART = 6;

/**
 * Each of `lines` has a `label`, a `kind` and, for each of `steps`, one of `ys`, which is null where
 * it has no value. A step has an `x` and its `words`. With `lasting`, a value holds until the next.
 */
export function chart({ lines, ticks, low, high }, steps, { name, axis, lasting }) {
  const labels = ticks.map(([, label]) => clipped(label, LONGEST_LABEL));
  const left = Math.min(Math.max(...labels.map(widthOf)) + 10, WIDTH / 2);
  const [first, last] = [steps[0].x, steps.at(-1).x];
  const across = (x) => left + 14 + ((x - first) / (last - first || 1)) * (WIDTH - left - 28);
  const up = (y) => HEIGHT - 24 - ((y - low) / (high - low)) * (HEIGHT - 32);
  const foot = (x, text) => svg("text", { x, y: HEIGHT - 4, "text-anchor": "middle" }, text);

  function drawn(line) {
    const { ys, nudge = 0 } = line;
    // Dots with one value stand side by side, or the last would hide the others.
    const spot = (n) => {
      const alike = nudge || line.kind === "bound" ? [line]
        : lines.filter((other) => other.ys[n] === ys[n] && !other.nudge && other.kind !== "bound");
      return [across(steps[n].x) + (alike.indexOf(line) - (alike.length - 1) / 2) * APART, up(ys[n]) + nudge];
    };
    // To join across a round with no value would make one up.
    const joined = (n) => n > 0 && n < ys.length && ys[n] !== null && ys[n - 1] !== null
      && (lasting || steps[n].x - steps[n - 1].x === 1);
    const known = [...ys.keys()].filter((n) => ys[n] !== null);
    const path = known.map((n) => {
      const [x, y] = spot(n);
      return !joined(n) ? `M${x} ${y}` : lasting ? `H${x}V${y}` : `L${x} ${y}`;
    });
    const dotted = known.filter((n) => (steps.length <= MOST_DOTTED && !lasting) || !joined(n + 1));
    return svg(`g.line.${line.kind}`, svg("path", { d: path.join("") }),
      dotted.map((n) => svg("circle", { cx: spot(n)[0], cy: spot(n)[1], r: 2.8 })));
  }

  const cursor = svg("line.cursor", { y1: 4, y2: HEIGHT - 20 });
  const readout = h("p.readout");
  let at;
  function point(n) {
    at = Math.max(0, Math.min(n, steps.length - 1));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, across(steps[at].x));
    fill(readout, steps[at].words);
  }
  function onpointermove({ clientX, currentTarget }) {
    const box = currentTarget.getBoundingClientRect();
    const away = (n) => Math.abs(across(steps[n].x) - ((clientX - box.left) / box.width) * WIDTH);
    point([...steps.keys()].reduce((best, n) => (away(n) < away(best) ? n : best)));
  }
  function onkeydown(event) {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: Infinity }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    readout.ariaLive = "polite";
    point(next);
  }
  point(Infinity);
  const reading = { tabindex: 0, onpointermove, onpointerdown: onpointermove, onkeydown };
  return [
    svg("svg.drawing", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": name, ...reading },
      ticks.map(([y, label], n) => [
        svg("line.grid", { x1: left, x2: WIDTH, y1: up(y), y2: up(y) }),
        svg("text", { x: left - 6, y: up(y) + 3.5, "text-anchor": "end" }, labels[n], svg("title", label)),
      ]),
      foot(across(first), brief(first)), foot((left + WIDTH) / 2, axis), last > first && foot(across(last), brief(last)),
      cursor, lines.map(drawn)),
    h("ul.legend", lines.map(({ label, kind }) => h(`li.${kind}`, label))),
    readout,
  ];
}
