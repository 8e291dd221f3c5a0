// The first screen: a question and files for a council to decide, and then the gallery.

import { post } from "../api.js";
import { Draft } from "../compose/draft.js";
import { Uploads } from "../compose/uploads.js";
import { errorsOf, forecast, lastCheck, launch, modelField, modelNotice } from "../compose/verdict.js";
import { field, guarded, textarea } from "../controls.js";
import { fill, h, settled } from "../dom.js";
import { place } from "../places.js";
import { t } from "../words/index.js";
import { gallery } from "./gallery.js";

export async function start({ session, signal }) {
  const [ask, shelves] = await Promise.all([questionBox(session, signal), gallery()]);
  return h("div.page", ask, shelves);
}

async function questionBox(session, signal) {
  const draft = await Draft.open(place(""), () => ({ question: "" }), signal);
  const uploads = await Uploads.open(draft, session, t("ask.files"));
  const verdict = h("div.stack.verdict", { "aria-live": "polite" });
  const notice = h("div");
  const showFailure = ({ message }) => fill(verdict, h("p.problem", message));
  async function check() {
    const { version, request } = draft;
    const asked = request.question.trim();
    // What would be downloaded is worth knowing before the question is typed.
    const found = await post("checks", { ...request, question: asked || "?" });
    if (version === draft.version) {
      fill(verdict, errorsOf(found).map(({ message }) => h("p.problem", message)),
        forecast(asked ? found : { ...found, estimate: null }));
      fill(notice, modelNotice(found));
    }
    return errorsOf(found);
  }
  const onsubmit = guarded(async () => {
    if ((await lastCheck(draft, uploads, check)).length) return verdict.scrollIntoView({ block: "nearest" });
    await launch(draft, form);
    Draft.forget(draft.place);
  });
  const question = textarea(draft.parts.question, {
    class: "topic",
    rows: 3,
    required: true,
    placeholder: t("ask.example"),
    "aria-label": t("ask.question"),
    oninput: () => draft.change({ question: question.value }),
  });
  const options = textarea(draft.parts.options?.join("\n") ?? "", {
    oninput: () => draft.change({ options: options.value.split("\n").map((line) => line.trim()).filter(Boolean) }),
  });
  draft.onchange = settled(() => check().catch(showFailure));
  uploads.acceptDrops(signal);
  await check().catch(showFailure);
  const form = h("form.ask", { onsubmit },
    h("header", h("h1", t("ask.title")), h("p", t("ask.advice"))),
    h("div.card.stack", question, uploads.element,
      h("details", { open: Boolean(draft.parts.options?.length || draft.parts.model) },
        h("summary.faint", t("ask.more")),
        h("div.fields", field(t("key.options"), options, t("ask.options")), modelField(draft, session))),
      h("div.launch", verdict, h("button.primary", t("ask.decide"))),
      notice));
  return form;
}
