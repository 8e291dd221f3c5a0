// Where a person joins in, under the transcript: open questions, or else a word from outside.

import { post, runPath } from "../api.js";
import { announce, button, guarded, select, textarea, toast } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../words/index.js";
import { shapeForm } from "./shape.js";
import { seatChoices } from "./sharing.js";

export class Dock {
  element = h("div.dock");
  #feed;
  #onsent;
  #cards = new Map();
  #interjection;

  constructor(feed, onsent) {
    this.#feed = feed;
    this.#onsent = onsent;
    this.#interjection = this.#interjecting();
    this.element.append(this.#interjection);
  }

  draw() {
    const { questions, steerable, status } = this.#feed.summary;
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    // Cards are kept as they are, since someone may be typing in one.
    for (const [seq, card] of this.#cards) {
      if (questions.some((question) => question.seq === seq)) continue;
      card.remove();
      this.#cards.delete(seq);
    }
    for (const question of questions.filter(({ seq }) => !this.#cards.has(seq))) {
      this.#cards.set(question.seq, this.#card(question));
      this.#interjection.before(this.#cards.get(question.seq));
      announce(titleOf(question));
    }
    const typing = this.#interjection.querySelector("textarea").value !== "";
    this.#interjection.hidden = !steerable || status === "finished" || (questions.length > 0 && !typing);
    // Never onto a button, where a key meant for something else would approve a tool.
    const lost = focused && (!focused.isConnected || focused.closest("[hidden]"));
    if (lost) this.element.querySelector("form:not([hidden]) textarea")?.focus();
  }

  /** A box whose unsent words outlive a reload. Enter sends, and Shift with it breaks the line. */
  #box(name, label) {
    const key = `unsent ${this.#feed.summary.run} ${name}`;
    const box = textarea(sessionStorage.getItem(key) ?? "", {
      rows: 1,
      placeholder: label,
      "aria-label": label,
      oninput: () => sessionStorage.setItem(key, box.value),
      onkeydown(event) {
        if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
        event.preventDefault();
        box.form.requestSubmit();
      },
    });
    function clear() {
      box.value = "";
      sessionStorage.removeItem(key);
    }
    return { box, clear };
  }

  #interjecting() {
    const { summary } = this.#feed;
    const chat = summary.protocol === "chat";
    const { box, clear } = this.#box("aside", t(chat ? "dock.chat" : "dock.interject"));
    const to = select([["", t("dock.everyone")], ...seatChoices(summary)], "", { "aria-label": t("dock.to") });
    const onsubmit = guarded(async () => {
      if (!box.value.trim()) return;
      const audience = to.value ? [to.value] : null;
      await post(runPath(summary.run, "messages"), { content: box.value, audience });
      clear();
      if (!chat) toast(t("dock.posted"));
      this.#onsent();
    });
    return h("form.say", { onsubmit }, box, !chat && to, h(`button.${chat ? "primary" : ""}`, t("dock.send")));
  }

  #card(question) {
    const { seq, kind, cue, options, answer_schema: schema } = question;
    const { box, clear } = this.#box(seq, t(`dock.${kind}.box`));
    const shape = kind === "turn" && !options ? shapeForm(schema) : null;
    const answer = async (text) => {
      const { accepted } = await post(runPath(this.#feed.summary.run, "answers", seq), { text });
      clear();
      if (!accepted) toast(t("dock.answered"));
      this.#onsent();
    };
    const offer = (label, text, kind) => button(label, () => answer(text), { kind });
    const pass = offer(t("dock.pass"), "", "quiet");
    const send = h("button.primary", t("dock.send"));
    const controls = {
      approval: () => [box, h("button", t("dock.refuse")), offer(t("dock.allow"), "yes", "primary")],
      doubt: () => [box, h("button", t("dock.send")), offer(t("dock.rerun"), "retry", "primary")],
      turn: () => (options ? [options.map((option) => offer(option, option)), pass]
        : [shape?.element ?? box, pass, send]),
    }[kind]();
    const onsubmit = guarded(async () => {
      const text = shape ? JSON.stringify(shape.read()) : box.value.trim();
      // Words typed here are a reason to refuse, and must never be taken for a yes.
      if (kind === "approval") await answer(text ? `no: ${text}` : "no");
      else if (text) await answer(text);
    });
    return h(`form.question.${kind === "turn" ? "own" : ""}`, { onsubmit, "aria-label": titleOf(question) },
      h("h2", titleOf(question)),
      Boolean(cue) && h("p.cue", { tabindex: 0 }, cue),
      schema && !shape && !options
        && h("details.faint", h("summary", t("dock.shape")), h("pre", JSON.stringify(schema, null, 2))),
      h("div.say", controls));
  }
}

const titleOf = ({ kind, seat }) => t(`dock.${kind}`, { seat });
