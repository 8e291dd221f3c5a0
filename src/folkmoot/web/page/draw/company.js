// Who is with whom: the world's rooms, or the network that messages' audiences trace.

import { h, svg } from "../dom.js";
import { someNames, t } from "../words/index.js";
import { clipped, widthOf } from "./text.js";

const WIDTH = 300;
const GAP = 8;
const MOST_PLACES = 12;
const MOST_NAMED = 5;
const MOST_DOTS = 60;
const MOST_NODES = 120;

export function rooms(log) {
  const company = new Map(log.places.map((place) => [String(place), []]));
  for (const [seat, place] of log.at) {
    if (!company.has(place)) company.set(place, []);
    company.get(place).push(seat);
  }
  const shown = [...company].slice(0, MOST_PLACES);
  const fullest = Math.max(1, ...shown.map(([, seats]) => seats.length));
  const named = fullest <= MOST_NAMED;
  const width = (WIDTH - GAP) / 2;
  const height = 32 + (named ? fullest * 16 : Math.ceil(Math.min(fullest, MOST_DOTS) / 12) * 11);
  const person = (seat, n) => svg(`g.${log.colour(seat)}`, svg("title", seat), named
    ? [svg("circle.seat", { cx: 14, cy: 33 + n * 16, r: 4 }),
      svg("text.name", { x: 24, y: 37 + n * 16 }, fitted(seat, width - 30))]
    : svg("circle.seat", { cx: 13 + (n % 12) * 11, cy: 31 + Math.floor(n / 12) * 11, r: 4 }));
  const label = shown.map(([place, seats]) => `${place}: ${someNames(seats) || 0}`).join("; ");
  const viewBox = `-1 -1 ${WIDTH + 2} ${Math.ceil(shown.length / 2) * (height + GAP)}`;
  const body = [
    svg("svg.drawing", { viewBox, role: "img", "aria-label": label },
      shown.map(([place, seats], n) =>
        svg("g", { transform: `translate(${(n % 2) * (width + GAP)} ${(n >> 1) * (height + GAP)})` },
          svg("rect.room", { width, height, rx: 7 }),
          svg("text.place", { x: 9, y: 17 }, fitted(place, width - 40)),
          svg("text", { x: width - 9, y: 17, "text-anchor": "end" }, seats.length),
          seats.slice(0, MOST_DOTS).map(person)))),
    firstOf(shown.length, company.size),
  ];
  return { body, rows: () => [[t("seat"), t("field.place")], ...log.at] };
}

export function network(log) {
  const seats = log.seats.slice(0, MOST_NODES);
  const named = seats.length <= 16;
  const radius = named ? 72 : 96;
  const spots = new Map(seats.map((seat, n) => {
    const angle = (2 * Math.PI * n) / seats.length;
    return [seat, [Math.sin(angle), -Math.cos(angle)]];
  }));
  const at = (seat, reach = radius) => spots.get(seat).map((part) => part * reach);
  const links = seats.flatMap((from) => [...(log.links.get(from) ?? [])]
    .filter(([to]) => spots.has(to)).map(([to, count]) => ({ from, to, count })));
  const busiest = Math.max(1, ...links.map(({ count }) => count));
  const chord = ({ from, to, count }) => {
    const bend = at(from).map((part, n) => (part + at(to)[n]) * 0.3);
    return svg(`path.link.${log.colour(from)}`,
      { d: `M${at(from)}Q${bend} ${at(to)}`, "stroke-width": 0.6 + (1.4 * count) / busiest },
      svg("title", `${from} → ${to}: ${count}`));
  };
  const node = (seat) => {
    const [cx, cy] = at(seat);
    const [x, y] = at(seat, radius + 13);
    const anchor = Math.abs(x) < 1 ? "middle" : x > 0 ? "start" : "end";
    return svg(`g.${log.colour(seat)}`, svg("title", seat),
      svg("circle.seat", { cx, cy, r: named ? 5.5 : Math.min(4, 250 / seats.length) }),
      named && svg("text.name", { x, y: y + 4, "text-anchor": anchor }, fitted(seat, 66)));
  };
  const body = [
    svg("svg.drawing", { viewBox: "-150 -102 300 204", role: "img", "aria-label": t("drawn.network") },
      links.map(chord), seats.map(node)),
    firstOf(seats.length, log.seats.length),
  ];
  const heard = () => [...log.links].flatMap(([from, hearers]) => [...hearers].map((pair) => [from, ...pair]));
  return { body, rows: () => [[t("column.speaker"), t("column.hearer"), t("axis.messages")], ...heard()] };
}

const fitted = (text, room) => clipped(text, Math.floor((room / widthOf(text)) * [...text].length));

const firstOf = (shown, n) => shown < n && h("p.faint", t("drawn.first", { shown, n }));
