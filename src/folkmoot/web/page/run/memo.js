// A run's memo, with its sources and its downloads.

import { address, get, runPath } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { t } from "../words/index.js";
import { fromServer } from "./prose.js";

const FORMATS = ["docx", "html", "md"];
/** The protocols whose memo has more than the result. */
export const HAVE_MEMOS = ["council", "debate", "meeting", "parliament"];

export const memoLinks = (run) => FORMATS.map((format) =>
  h("a.button", { href: address(runPath(run, "memo"), { format }), download: "" }, icon("download"), `.${format}`));

export class MemoPane {
  element = h("div.scroller.memo", { tabindex: 0, role: "region", "aria-label": t("memo") });
  #run;
  #endings = 0;

  constructor(run) {
    this.#run = run;
    // The page's own place is in the address's fragment, so a link to a source cannot use that.
    this.element.addEventListener("click", (event) => {
      const link = event.target.closest("a.source");
      if (!link) return;
      event.preventDefault();
      const source = this.element.querySelector(link.getAttribute("href"));
      source.tabIndex = -1;
      source.focus();
    });
  }

  /** Each follow-up gives the run another ending, and the memo another section. */
  async draw(endings) {
    const earlier = this.#endings;
    if (endings === earlier) return;
    this.#endings = endings;
    const body = await get(runPath(this.#run, "memo"))
      .then(({ html }) => fromServer(h("article"), html), (error) => h("p.problem", error.message));
    if (endings !== this.#endings) return;
    fill(this.element, h("div.column", h("div.cluster.downloads", memoLinks(this.#run)), body));
    if (earlier) [...body.querySelectorAll("h3")].at(-1)?.scrollIntoView();
  }
}
