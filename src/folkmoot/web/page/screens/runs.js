// Past and present runs, those of the command line too.

import { get } from "../api.js";
import { button, empty, toast } from "../controls.js";
import { fill, h, settled } from "../dom.js";
import { place } from "../places.js";
import { statusChip } from "../run/blocks.js";
import { excerptLink } from "../run/find.js";
import { brief, moment, named, t } from "../words/index.js";

const PAGE = 50;

export async function runs({ query, signal }) {
  const list = h("ul.list");
  const foot = h("div", { role: "status" });
  const search = h("input", {
    type: "search",
    value: query.get("q"),
    placeholder: t("runs.search"),
    "aria-label": t("runs.search"),
    oninput: settled(() => load(0).catch((error) => toast(error.message))),
  });
  async function load(offset) {
    const q = search.value.trim();
    const found = await get("runs", { q, offset, limit: PAGE });
    if (signal.aborted || q !== search.value.trim()) return;
    history.replaceState(null, "", place("runs", "", { q }));
    fill(list, offset ? [...list.children] : [], found.map((run) => row(run, q)));
    const count = list.children.length;
    fill(foot, !count && nothing(q), found.length === PAGE && button(t("runs.more"), () => load(count)));
  }
  await load(0);
  return h("div.page.narrow", h("header", h("h1", t("nav.runs")), search), list, foot);
}

const nothing = (q) => (q
  ? empty(t("runs.unmatched"), t("runs.unmatched.advice"))
  : empty(t("runs.none"), t("runs.none.advice"), h("a.button.primary", { href: place("") }, t("nav.start"))));

function row({ run, time, topic, protocol, parent, status, messages, usage, found }, q) {
  const tokens = usage?.input_tokens + usage?.output_tokens;
  const facts = [
    moment(time),
    named("kind", protocol),
    t("runs.messages", { n: messages }),
    tokens && t("runs.tokens", { count: brief(tokens) }),
    parent && t("compare.fork"),
    run,
  ];
  const { total = 0, excerpts = [] } = found ?? {};
  return h("li",
    h("a.run", { href: place("run", run, { at: excerpts[0]?.seq }) },
      h("h2", topic), statusChip(status), h("p.faint", facts.filter(Boolean).join(" · "))),
    excerpts.map((excerpt) => excerptLink(excerpt, run)),
    total > excerpts.length
      && h("a.excerpt.faint", { href: place("run", run, { find: q }) }, t("find.more", { n: total - excerpts.length })));
}
