// The reports of benches, surveys and tuning in the served folder.

import { get } from "../api.js";
import { empty, table } from "../controls.js";
import { h, svg } from "../dom.js";
import { brief, exact, moment, named, number, percent, t } from "../words/index.js";

const MOST_VERDICTS = 6;
const MOST_MEASURES = 12;

export async function benches() {
  const found = await get("benches");
  const example = h("pre", "folkmoot bench SCENARIO --out results");
  return h("div.page.narrow",
    h("header", h("h1", t("nav.benches"))),
    found.length ? found.map(card) : empty(t("benches.none"), t("benches.none.advice"), example));
}

function card({ name, time, kind, scorer, arms, report, files, status, planned, finished, verdicts, notes, measures }) {
  // A survey with no scorer has a share in the place of a score, which its table shows by name.
  const scored = Object.entries(kind === "survey" && !scorer ? {} : arms).filter(([, { score }]) => typeof score === "number");
  const more = Math.max(verdicts.length - MOST_VERDICTS, measures.length - MOST_MEASURES) > 0;
  return h("section.card.bench",
    h("header.cluster", h("h2", name), h("span.chip", named("benches", kind)), h("span.faint.when", moment(time)),
      report && h("a.button", { href: report, target: "_blank", rel: "noopener" }, t("benches.open"))),
    status !== "finished" && h("p.problem.warning", t("benches.stopped", { finished, planned })),
    verdicts.slice(0, MOST_VERDICTS).map((text) => h("p", text)),
    scored.length > 0 && [h("table.bars", h("tbody", scored.map(arm))), h("p.faint", t("benches.key"))],
    measures.length > 0 && measuresTable(measures.slice(0, MOST_MEASURES)),
    more && h("p.faint", t("benches.more")),
    notes.map((note) => h("p.faint", note)),
    h("p.cluster.faint", t("compose.download"),
      Object.entries(files).map(([file, href]) => h("a", { href, download: file }, file))));
}

function arm([name, { items, score, low, high, tokens }], n) {
  const at = (share) => `${100 * share}%`;
  const size = [t("benches.items", { n: items }), tokens && t("runs.tokens", { count: brief(tokens) })];
  return h(`tr.c${n % 8}`,
    h("th", { scope: "row" }, h("b", name), h("div.faint", size.filter(Boolean).join(" · "))),
    h("td", svg("svg", { "aria-hidden": "true" },
      svg("line.axis", { x2: "100%", y1: "50%", y2: "50%" }),
      svg("line", { x1: at(low), x2: at(high), y1: "50%", y2: "50%" }),
      svg("circle", { cx: at(score), cy: "50%", r: 5 }))),
    h("td", percent(score), h("div.faint", `${percent(low)} – ${percent(high)}`)));
}

function measuresTable(measures) {
  const rows = measures.flatMap(({ measure, kind, arms }) => Object.entries(arms).map(([condition, arm]) => {
    const shown = (value) => (kind === "yes" || kind === "choice" ? percent(value) : exact(Number(value.toPrecision(3))));
    const { mean, low, high, items, missing } = arm;
    return [measure, condition, mean === null ? "" : shown(mean), low === null ? "" : `${shown(low)} – ${shown(high)}`,
      number(items), number(missing ?? 0)];
  }));
  return table([["measure", "condition", "figure", "interval", "counted", "missing"].map((each) => t(`column.${each}`)), ...rows]);
}
