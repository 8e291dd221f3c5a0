// The card for one open question: a person's turn, a tool to approve, or work that was cut off.

import { address, fetchFile, get, post, runPath } from "../api.js";
import { button, dialog, guarded, toast } from "../controls.js";
import { fill, h } from "../dom.js";
import { named, t } from "../words/index.js";
import { shapeForm } from "./shape.js";
import { forget, keep, restore, sayingBox } from "./unsent.js";

export const titleOf = ({ kind, seat }) => t(`dock.${kind}`, { seat });

export function questionCard(question, feed, onsent) {
  const { seq, seat, kind, cue, options, actions, answer_schema: schema } = question;
  const { run } = feed.summary;
  const [unsent, lastSent] = [`${run} ${seq}`, `${run} sent ${seat}`];
  async function answer(text) {
    // Before the request, since the stream may bring the next question ahead of the reply.
    keep(form, lastSent);
    const unlock = lock(form, () => rescueWords(form, feed.log.answers.get(seq)));
    // After the lock, which takes the focus and so fires a `change`.
    form.dataset.sent = text;
    const { accepted } = await post(runPath(run, "answers", seq), { text }).catch((error) => {
      unlock();
      throw error;
    });
    forget(unsent);
    if (!accepted) {
      toast(t("dock.answered"));
      unlock();
    } else if (!["waiting", "running"].includes(feed.summary.status)) toast(t("dock.stored"));
    onsent();
  }
  const offer = (label, text, look) => button(label, () => answer(text), { kind: look });
  const box = sayingBox(t(`dock.${kind}.box`));
  const shape = kind === "turn" && !options ? actionForm(actions, offer) ?? shapeForm(schema) : null;
  const pass = offer(t("dock.pass"), "", "quiet");
  const controls = {
    approval: () => [box, h("button", t("dock.refuse")), offer(t("dock.allow"), "yes", "primary")],
    doubt: () => [box, h("button", t("dock.send")), offer(t("dock.rerun"), "retry", "primary")],
    turn: () => (options ? [options.map((option) => offer(option, option)), pass]
      : [shape?.element ?? box, shape?.buttons, pass, (!shape || shape.read) && h("button.primary", t("dock.send"))]),
  }[kind]();
  const onsubmit = guarded(async () => {
    const text = shape ? JSON.stringify(shape.read()) : box.value.trim();
    // Words typed here are a reason to refuse, and must never be taken for a yes.
    if (kind === "approval") await answer(text ? `no: ${text}` : "no");
    else if (text) await answer(text);
  });
  function remember() {
    keep(form, unsent);
    delete form.dataset.sent;
  }
  const form = h(`form.question.${kind === "turn" ? "own" : ""}`,
    { onsubmit, oninput: remember, onchange: remember, tabindex: -1, "aria-label": titleOf(question) },
    h("header.cluster.apart", h("h2", titleOf(question)),
      kind === "turn" && button(t("seat.open"), () => showSeat(run, question), { kind: "quiet", picture: "person" })),
    Boolean(cue) && h("p.cue", { tabindex: 0 }, cue),
    schema && !shape && !options
      && h("details.faint", h("summary", t("dock.shape")), h("pre", JSON.stringify(schema, null, 2))),
    h("fieldset.say", controls));
  if (!restore(form, unsent) && feed.log.askedAgain.has(seq)) restore(form, lastSent);
  shape?.draw?.();
  return form;
}

const fieldsOf = (card) => card.querySelector("fieldset.say");

/** A card stays until the stream says that it is answered, and must take no input meanwhile. Gives the undoing. */
function lock(card, onclosed) {
  const focused = document.activeElement;
  // A control that is disabled drops the focus.
  if (card.contains(focused)) card.focus({ preventScroll: true });
  fieldsOf(card).disabled = true;
  return () => {
    fieldsOf(card).disabled = false;
    if (!card.isConnected) onclosed();
    else if (document.activeElement === card) focused.focus();
  };
}

/** For a card that closes while someone is writing in it. `taken` may be its own answer, whose reply was lost. */
export function rescueWords(card, taken = null) {
  const words = [...card.querySelectorAll("textarea")].map(({ value }) => value.trim()).filter(Boolean);
  if (fieldsOf(card).disabled || card.dataset.sent === taken || !words.length) return;
  dialog(t("dock.overtaken"), [h("p.faint", t("dock.overtaken.advice")), words.map((text) => h("pre", text))]);
}

/** An action that takes no values is a button. Each of the others has its own fields. */
function actionForm(actions, offer) {
  const takesValues = ({ parameters }) => Object.keys(parameters.properties).length > 0;
  const forms = actions.filter(takesValues).map((action) => ({ ...action, ...shapeForm(action.parameters, { unchosen: true }) }));
  if (!actions.length || forms.some(({ element }) => !element)) return null;
  const choices = forms.map((_, n) => h("input.unseen", { type: "radio", name: "action", checked: n === 0, onchange: draw }));
  const sets = forms.map(({ element, description }) => h("fieldset", h("small.faint", description), element));
  const chosen = () => choices.findIndex(({ checked }) => checked);
  function draw() {
    sets.forEach((set, n) => (set.hidden = set.disabled = n !== chosen()));
  }
  return {
    draw,
    element: h("div.acts",
      forms.length > 0 && h("div.switcher", { role: "radiogroup", "aria-label": t("dock.action") },
        forms.map(({ name }, n) => h("label", choices[n], named("action", name)))),
      sets),
    buttons: actions.filter((action) => !takesValues(action))
      .map(({ name }) => offer(named("action", name), JSON.stringify({ action: name }))),
    read: forms.length > 0 && (() => ({ action: forms[chosen()].name, ...forms[chosen()].read() })),
  };
}

async function showSeat(run, { seat: as, briefing }) {
  const files = await get(runPath(run, "files"), { as });
  function file({ name, kind }, number) {
    const path = runPath(run, "files", number);
    if (kind === "picture") return h("img.picture", { src: address(path, { as }), alt: name });
    const text = h("pre");
    const read = async () => fill(text, await (await fetchFile(path, { query: { as } })).text());
    return h("details", { ontoggle: () => text.firstChild ?? read().catch((error) => toast(error.message)) },
      h("summary", name), text);
  }
  dialog(t("seat.yours", { seat: as }), [
    h("p.told", briefing),
    files.length > 0 && [h("h3.eyebrow", t("uploads")), files.map(file)],
  ], "wide");
}
