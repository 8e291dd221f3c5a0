// Where a person joins in, under the transcript: open questions, or else a word from outside.

import { newKey, post, runPath } from "../api.js";
import { announce, guarded, select, toast } from "../controls.js";
import { fill, h } from "../dom.js";
import { place } from "../places.js";
import { t } from "../words/index.js";
import { questionCard, rescueWords, titleOf } from "./question.js";
import { seatChoices } from "./sharing.js";
import { keep, restore, sayingBox } from "./unsent.js";

/** For so many milliseconds after the cards have moved, a click was meant for what was there before. */
const SETTLING = 600;

export class Dock {
  element = h("div.dock", { tabindex: -1 });
  #feed;
  #onsent;
  #cards = new Map();
  #awaited = h("p.faint.awaited");
  #box = sayingBox("");
  #to;
  #message;
  #timer;

  constructor(feed, onsent) {
    this.#feed = feed;
    this.#onsent = onsent;
    this.#message = this.#messageForm();
    this.element.append(this.#awaited, this.#message);
  }

  draw() {
    const { summary, invited, log } = this.#feed;
    const { run, steerable, agents, people } = summary;
    const isGuests = ({ kind, seat }) => kind === "turn" && invited.has(seat) && !log.seat;
    const questions = summary.questions.filter((question) => !isGuests(question));
    const awaited = summary.awaited ?? summary.questions.filter(isGuests).map(({ seat }) => seat);
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    this.#drawCards(questions);
    fill(this.#awaited, awaited.map((seat) => h("a", { href: place("run", run, { as: seat }) }, t("dock.awaited", { seat }))));
    const purpose = this.#purpose;
    this.#box.placeholder = this.#box.ariaLabel = t(`dock.${purpose}`);
    // A recipient that has been chosen stays in sight, whatever the box has become.
    this.#to.hidden = purpose !== "interject" && !this.#to.value;
    const unheard = purpose === "followUp" && people.length === agents.length;
    this.#message.hidden = !steerable || unheard || (questions.length > 0 && !this.#box.value);
    // Never onto a button, where a key meant for something else would approve a tool.
    // Nor into the box for a word from outside. Between turns the focus waits on the dock.
    const lost = focused && (focused === this.element || !focused.isConnected || focused.closest("[hidden]"));
    if (lost) (this.element.querySelector(".question textarea:enabled") ?? this.element).focus();
  }

  get #purpose() {
    const { protocol, status } = this.#feed.summary;
    return protocol === "chat" ? "chat" : status === "finished" ? "followUp" : "interject";
  }

  /** Cards are kept as they are, since someone may be typing in one. */
  #drawCards(questions) {
    const closed = [...this.#cards.keys()].filter((seq) => !questions.some((question) => question.seq === seq));
    const opened = questions.filter(({ seq }) => !this.#cards.has(seq));
    const moved = closed.length > 0 || (opened.length > 0 && this.#cards.size > 0);
    for (const seq of closed) {
      rescueWords(this.#cards.get(seq), this.#feed.log.answers.get(seq));
      this.#cards.get(seq).remove();
      this.#cards.delete(seq);
    }
    for (const question of opened) {
      this.#cards.set(question.seq, questionCard(question, this.#feed, this.#onsent));
      this.#awaited.before(this.#cards.get(question.seq));
      announce(titleOf(question));
    }
    if (moved) this.#settle();
    else if (opened.length && this.#timer) this.#disable(true);
  }

  #settle() {
    this.#disable(true);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = null;
      this.#disable(false);
    }, SETTLING);
  }

  #disable(disabled) {
    for (const control of this.element.querySelectorAll(".question button")) control.disabled = disabled;
  }

  #messageForm() {
    const { summary } = this.#feed;
    const name = `${summary.run} message`;
    this.#to = select([["", t("dock.everyone")], ...seatChoices(summary)], "", { "aria-label": t("dock.to") });
    // The same words, sent again after a lost reply, have the same key and are stored once.
    const key = h("input", { type: "hidden", value: newKey() });
    function oninput() {
      key.value = newKey();
      keep(form, name);
    }
    const onsubmit = guarded(async () => {
      const [content, purpose] = [this.#box.value, this.#purpose];
      if (!content.trim()) return;
      const audience = this.#to.value ? [this.#to.value] : null;
      await post(runPath(summary.run, purpose === "followUp" ? "follow-ups" : "messages"), { content, audience, key: key.value });
      // What has been typed since stays, as the start of the next message.
      if (this.#box.value.startsWith(content)) this.#box.setRangeText("", 0, content.length);
      oninput();
      if (purpose === "interject") toast(t("dock.posted"));
      this.#feed.reopen();
      this.#onsent();
    });
    const form = h("form.say", { onsubmit, oninput }, this.#box, this.#to, key, h("button", t("dock.send")));
    restore(form, name);
    return form;
  }
}
