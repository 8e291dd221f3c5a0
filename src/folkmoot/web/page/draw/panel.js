// The drawings beside a transcript. Each appears once the run has something for it to show.

import { fill, h } from "../dom.js";
import { t } from "../words/index.js";
import { spending, tallyBars } from "./bars.js";
import { network, rooms } from "./company.js";
import { course } from "./course.js";

export function drawPanel(panel, log) {
  const courses = (all, kind, options) => [...all].map(([name, points]) =>
    figure(kind, name, course(points, log, { name, ...options })));
  const figures = [
    courses(log.stances, t("drawn.stance"),
      { axis: t("axis.messages"), lasting: true, until: log.messages }),
    courses(log.measures, t("drawn.measure"), { axis: t("axis.round") }),
    log.at.size > 0 && figure(t("drawn.rooms"), log.time, rooms(log)),
    log.at.size === 0 && log.links.size > 0 && figure(t("drawn.network"), "", network(log)),
    log.tally && figure(t("drawn.tally"), "", tallyBars(log.tally)),
    log.usage.calls > 0 && figure(t("drawn.spending"), "", spending(log)),
  ].flat().filter(Boolean);
  fill(panel, figures.length ? figures : h("p.faint", t("drawn.nothing")));
}

const figure = (kind, name, body) =>
  body && h("figure", h("figcaption", h("span.eyebrow", kind), h("b", name)), body);
