// The drawings beside a transcript. Each appears once the run has something for it to show.

import { fill, h } from "../dom.js";
import { named, t } from "../words/index.js";
import { spending, tally } from "./bars.js";
import { network, rooms } from "./company.js";
import { course } from "./course.js";
import { figure } from "./figure.js";

export class Panel {
  element = h("aside.panel", { "aria-label": t("overview"), tabindex: 0 });
  #log;
  #drawnTo;

  constructor(log) {
    this.#log = log;
  }

  draw() {
    const log = this.#log;
    if (this.#drawnTo === log.seq) return;
    this.#drawnTo = log.seq;
    const courses = (all, kind, options) => [...all].map(([name, points]) =>
      figure(kind, named("measure", name), course(points, log, { name, ...options })));
    const figures = [
      courses(log.stances, t("drawn.stance"), { axis: t("axis.messages"), lasting: true, xs: [log.messages] }),
      courses(log.measures, t("drawn.measure"), { axis: t("axis.round"), xs: [...log.measuredRounds] }),
      log.at.size > 0 && figure(t("drawn.rooms"), log.time, rooms(log)),
      log.at.size === 0 && log.links.size > 0 && figure(t("drawn.network"), "", network(log)),
      log.tally && figure(t("drawn.tally"), named("method", log.tally.block.method), tally(log.tally)),
      log.usage.calls > 0 && figure(t("drawn.spending"), "", spending(log)),
    ].flat().filter(Boolean);
    const stops = () => [...this.element.querySelectorAll("button, [tabindex]")];
    const focused = stops().indexOf(document.activeElement);
    fill(this.element, figures.length ? figures : h("p.faint", t("drawn.nothing")));
    stops()[focused]?.focus({ preventScroll: true });
  }
}
