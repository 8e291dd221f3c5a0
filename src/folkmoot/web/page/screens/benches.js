// The bench reports in the served folder.

import { get } from "../api.js";
import { empty } from "../controls.js";
import { h, svg } from "../dom.js";
import { brief, moment, percent, t } from "../words/index.js";

export async function benches() {
  const found = await get("benches");
  const example = h("pre", "folkmoot bench SCENARIO --out results");
  return h("div.page.narrow",
    h("header", h("h1", t("nav.benches"))),
    found.length ? found.map(card) : empty(t("benches.none"), t("benches.none.advice"), example));
}

function card({ name, time, arms, report }) {
  const scored = Object.values(arms).some(({ score }) => score !== null);
  return h("section.card.bench",
    h("header.cluster", h("h2", name), h("span.faint.grow", moment(time)),
      h("a.button", { href: report, target: "_blank", rel: "noopener" }, t("benches.open"))),
    h("table.bars", h("tbody", Object.entries(arms).map(arm))),
    scored && h("p.faint", t("benches.key")));
}

function arm([name, { items, score, low, high, tokens }], n) {
  const at = (share) => `${100 * share}%`;
  const size = [t("benches.items", { n: items }), tokens && t("runs.tokens", { count: brief(tokens) })];
  return h(`tr.c${n % 8}`,
    h("th", { scope: "row" }, h("b", name), h("div.faint", size.filter(Boolean).join(" · "))),
    score !== null && [
      h("td", svg("svg", { role: "img", "aria-label": `${percent(low)} – ${percent(high)}` },
        svg("line.axis", { x2: "100%", y1: "50%", y2: "50%" }),
        svg("line", { x1: at(low), x2: at(high), y1: "50%", y2: "50%" }),
        svg("circle", { cx: at(score), cy: "50%", r: 5 }))),
      h("td", percent(score)),
    ]);
}
