// Speeches that are still being made, side by side when there are several.

import { fill, h } from "../dom.js";
import { someNames, t } from "../words/index.js";
import { avatar } from "./blocks.js";

const MOST = 6;

export class Drafts {
  #cards = h("div.row");
  #more = h("p.remark");
  #shown = new Map();
  element = h("div.drafts", this.#cards, this.#more);

  draw(log) {
    for (const [key, { card }] of this.#shown) {
      if (log.drafts.has(key)) continue;
      card.remove();
      this.#shown.delete(key);
    }
    for (const [key, { seat, text }] of log.drafts) {
      if (!this.#shown.has(key) && this.#shown.size < MOST) this.#open(key, seat, log);
      const words = this.#shown.get(key)?.words;
      if (words && words.data !== text) words.data = text;
    }
    this.#cards.classList.toggle("abreast", this.#shown.size > 1);
    const n = log.drafts.size - this.#shown.size;
    fill(this.#more, n > 0 && t("drafts.more", { n }),
      log.answered.size > 0 && ` ${t("drafts.answered", { names: someNames([...log.answered.values()]) })}`);
  }

  #open(key, seat, log) {
    const words = new Text();
    const card = h(`article.speech.draft.${log.colour(seat)}`, { "aria-busy": "true" },
      h("header", avatar(seat), h("h3", seat), h("small", t("drafts.speaking"))),
      h("div.prose.plain", words));
    this.#shown.set(key, { card, words });
    this.#cards.append(card);
  }
}
