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

const card = ({ name, time, arms, report }) =>
  h("section.card.bench",
    h("header.cluster", h("h2", name), h("span.faint.grow", moment(time)),
      h("a.button", { href: report, target: "_blank", rel: "noopener" }, t("benches.open"))),
    h("table.bars", h("tbody", Object.entries(arms).map(arm))),
    h("p.faint", t("benches.key")));

function arm([name, { items, score, low, high, tokens }], n) {
  const at = (share) => `${100 * (share ?? 0)}%`;
  const size = [t("benches.items", { n: items }), tokens && t("runs.tokens", { count: brief(tokens) })];
  return h(`tr.c${n % 8}`,
    h("th", { scope: "row" }, h("b", name), h("div.faint", size.filter(Boolean).join(" · "))),
    h("td", svg("svg", { role: "img", "aria-label": `${percent(low)} – ${percent(high)}` },
      svg("rect.track", { width: "100%", height: "100%" }),
      svg("rect.cached", { x: at(low), width: at(high - low), height: "100%" }),
      svg("line", { x1: at(score), x2: at(score), y2: "100%" }))),
    h("td", score === null ? t("unknown") : percent(score)));
}
