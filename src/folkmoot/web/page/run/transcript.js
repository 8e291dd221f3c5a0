// The scrolling transcript. It is cut into sheets, and in a long run only those near the window
// hold any elements, so the work for a frame does not grow with the run.

import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { t } from "../words/index.js";
import { ending, rowOf } from "./blocks.js";
import { Drafts } from "./drafts.js";

const SHEET = 25;
/** Up to this many sheets are all kept, so that the browser's own search finds every word. */
const ALWAYS_KEPT = 12;
const GUESSED_ROW = 120;
const NEAR_END = 60;

export class Transcript {
  #log;
  #inspect;
  #sheets = [];
  #paper = h("div");
  #drafts = new Drafts();
  #ending = h("div");
  #summary = null;
  #following = true;
  #top = 0;
  #scroller;
  #latest;
  #nearness;
  /** Gives the element to bring into view, once there is a view. */
  #wanted = null;
  #growth = new ResizeObserver(() => {
    this.#reveal();
    this.#follow();
  });

  /** `lead` is shown above the first row. */
  constructor(log, inspect, lead = null) {
    this.#log = log;
    this.#inspect = inspect;
    const column = h("div.column", lead, this.#paper, this.#drafts.element, this.#ending);
    this.#scroller = h("div.scroller",
      { tabindex: 0, role: "region", "aria-label": t("transcript"), onscroll: () => this.#scrolled() },
      column);
    this.#latest = button(t("transcript.latest"), () => this.toEnd(), { kind: "latest", picture: "down" });
    this.#latest.hidden = true;
    this.element = h("div.transcript", this.#scroller, this.#latest);
    this.#nearness = new IntersectionObserver(
      (entries) => this.#turnTo(entries), { root: this.#scroller, rootMargin: "1500px 0px" });
    this.#growth.observe(column);
    this.#growth.observe(this.#scroller);
  }

  draw(summary) {
    const count = Math.ceil(this.#log.rows.length / SHEET);
    const from = Math.max(this.#sheets.length - 1, 0);
    while (this.#sheets.length < count) this.#addSheet();
    for (const sheet of this.#sheets.slice(from)) {
      const wanted = count <= ALWAYS_KEPT || (this.#following && sheet.index >= count - 2);
      if (wanted || sheet.sizes.length) this.#write(sheet);
    }
    this.#drafts.draw(this.#log);
    if (this.#summary !== summary) fill(this.#ending, ending(summary, this.#log, this.#inspect));
    this.#summary = summary;
  }

  toEnd() {
    this.#following = true;
    this.#follow();
  }

  /** Stay at the top, and do not follow what arrives. */
  hold() {
    this.#following = false;
  }

  /** Stay at the event with this number, or the first after it, and mark it. */
  goTo(seq) {
    this.show(() => {
      const row = this.#log.rows.findIndex((events) => events.some((event) => event.seq >= seq));
      const index = row < 0 ? this.#sheets.length - 1 : Math.floor(row / SHEET);
      this.#sheets.slice(Math.max(index - 1, 0), index + 2).forEach((sheet) => this.#write(sheet));
      const around = row < 0 ? this.#ending : this.#sheets[index].element.children[row % SHEET];
      const target = around.querySelector(`[data-seq="${seq}"]`) ?? around;
      this.element.querySelector(".sought")?.classList.remove("sought");
      target.classList.add("sought");
      target.tabIndex = -1;
      target.focus({ preventScroll: true });
      return target;
    });
  }

  /** Stay at the element that `find` gives. */
  show(find) {
    this.hold();
    this.#wanted = find;
    this.#reveal();
  }

  close() {
    this.#nearness.disconnect();
    this.#growth.disconnect();
  }

  #reveal() {
    const scroller = this.#scroller;
    if (!this.#wanted || !scroller.clientHeight) return;
    const { top } = this.#wanted().getBoundingClientRect();
    this.#wanted = null;
    scroller.scrollTop += top - scroller.getBoundingClientRect().top - scroller.clientHeight / 4;
  }

  #addSheet() {
    const index = this.#sheets.length;
    const element = h("div.sheet", { "data-index": index });
    element.style.height = `${SHEET * GUESSED_ROW}px`;
    this.#sheets.push({ index, element, sizes: [] });
    this.#paper.append(element);
    this.#nearness.observe(element);
  }

  /** `sizes` tells how many events each drawn row had, as a row may gain a neighbour. */
  #write({ index, element, sizes }) {
    this.#log.rows.slice(index * SHEET, (index + 1) * SHEET).forEach((events, n) => {
      if (sizes[n] === events.length) return;
      const row = rowOf(events, this.#log, this.#inspect);
      if (sizes[n]) element.children[n].replaceWith(row);
      else element.append(row);
      sizes[n] = events.length;
    });
    element.style.height = "";
  }

  #erase(sheet) {
    const { element } = sheet;
    const kept = this.#sheets.length <= ALWAYS_KEPT || element.contains(document.activeElement);
    if (kept || !sheet.sizes.length || !element.offsetHeight) return;
    element.style.height = `${element.getBoundingClientRect().height}px`;
    fill(element);
    sheet.sizes = [];
  }

  #turnTo(entries) {
    const scroller = this.#scroller;
    for (const { target, isIntersecting } of entries) {
      const sheet = this.#sheets[target.dataset.index];
      if (!isIntersecting) {
        this.#erase(sheet);
        continue;
      }
      const before = target.getBoundingClientRect();
      const top = scroller.scrollTop;
      this.#write(sheet);
      // Its height was a guess, and what is being read below it must not move.
      if (before.bottom <= scroller.getBoundingClientRect().top) {
        scroller.scrollTop = top + target.getBoundingClientRect().height - before.height;
      }
    }
    this.#follow();
  }

  #follow() {
    if (this.#following) this.#scroller.scrollTop = this.#scroller.scrollHeight;
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    this.#top = scrollTop;
    this.#latest.hidden = scrollHeight - scrollTop < 1.5 * clientHeight;
  }

  #scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END) this.#following = true;
    else if (scrollTop < this.#top) this.#following = false;
    this.#top = scrollTop;
    if (!this.#following) this.#follow();
    else this.#latest.hidden = true;
  }
}
