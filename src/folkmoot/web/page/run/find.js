// Searching one run. The server does it, since a long transcript is mostly not on the page.

import { get, runPath } from "../api.js";
import { button, dialog, toast } from "../controls.js";
import { fill, h, settled } from "../dom.js";
import { place } from "../places.js";
import { t } from "../words/index.js";

export const excerptLink = ({ seq, speaker, parts: [before, word, after] }, run, { as, onclick } = {}) =>
  h("a.excerpt", { href: place("run", run, { as, at: seq }), onclick },
    h("b", speaker || t("result")), " ", before, h("mark", word), after);

/** Gives a function that opens the search, on the words that it last had unless it is given others. */
export function finder(run, as, goTo) {
  const count = h("p.faint", { role: "status" });
  const list = h("div.excerpts");
  const foot = h("div");
  const search = h("input", {
    type: "search", autofocus: true, placeholder: t("find.words"), "aria-label": t("find"), oninput: settled(refresh),
  });
  let box;
  async function load(offset) {
    const q = search.value.trim();
    const { total, excerpts } = q ? await get(runPath(run, "search"), { q, as, offset }) : { excerpts: [] };
    if (q !== search.value.trim()) return;
    fill(count, Boolean(q) && t(total ? "runs.messages" : "runs.unmatched", { n: total }));
    fill(list, offset ? [...list.children] : [], excerpts.map((excerpt) => excerptLink(excerpt, run, {
      as,
      onclick(event) {
        if (event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        box.close();
        goTo(excerpt.seq);
      },
    })));
    fill(foot, list.children.length < total && button(t("find.next"), () => load(list.children.length)));
  }
  function refresh() {
    load(0).catch((error) => toast(error.message));
  }
  return (words = search.value) => {
    search.value = words;
    box = dialog(t("find"), [search, count, list, foot], "finder");
    refresh();
  };
}
