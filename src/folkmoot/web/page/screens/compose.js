// Setting up a run, in a form or as YAML. The server checks the draft as it changes.

import { get, post, runPath } from "../api.js";
import { Draft } from "../compose/draft.js";
import { editor } from "../compose/editor.js";
import { ScenarioForm, holdersOf, withoutFiles } from "../compose/form.js";
import { download, offerToSave } from "../compose/keeping.js";
import { Uploads } from "../compose/uploads.js";
import { errorsOf, forecast, lastCheck, launch, modelField, modelNotice } from "../compose/verdict.js";
import { button, dialog, switcher } from "../controls.js";
import { fill, h, settled } from "../dom.js";
import { place, reopen } from "../places.js";
import { someNames, t } from "../words/index.js";

export async function compose({ name, query, session, signal }) {
  const from = { saved: query.get("saved"), run: query.get("run") };
  const draft = await Draft.open(place("new", name, from), () => freshParts(name, from), signal);
  const uploads = await Uploads.open(draft, session, t("uploads.advice"));
  const title = h("h1");
  const standing = h("p");
  const body = h("div");
  const verdict = h("div.stack.verdict", { "aria-live": "polite" });
  const sides = switcher([["form", t("compose.form")], ["yaml", "YAML"]], show);
  let form = null;
  let code = null;
  /** The seats as the last check read them, with each of their files named. */
  let seats = [];
  let wanted;

  async function check({ insisting = false } = {}) {
    const { version } = draft;
    const { keys, text, time } = draft.parts;
    const found = await post("checks", code ? { ...draft.request, text } : draft.request);
    if (version !== draft.version || signal.aborted) return found;
    const { written } = found;
    seats = (found.scenario ?? written)?.agents ?? seats;
    draft.parts.topic = written?.topic;
    // A bundled scenario's roles and agenda follow its topic, and the form must show what will run.
    if (form && keys.based_on && written?.topic === keys.topic) draft.parts.keys = written;
    form?.draw();
    uploads.draw();
    // An empty form has not been filled in wrongly.
    const errors = insisting || time || keys?.topic !== "" ? errorsOf(found) : [];
    code?.mark(errors);
    const fields = form?.mark(errors) ?? [];
    fill(verdict, errors.map((error, n) => problem(error, code, fields[n])), forecast(found), modelNotice(found));
    return found;
  }
  const checkSoon = settled(() => check().catch((error) => fill(verdict, problem(error))));

  async function show(side) {
    wanted = side;
    const { version } = draft;
    const text = side === "yaml" && await draft.text();
    const found = side === "form" && !draft.parts.keys && await post("checks", draft.request);
    // Meanwhile the other side may have been asked for, or more typed.
    if (wanted !== side) return;
    if (version !== draft.version) return show(side);
    if (side === "yaml") {
      draft.parts.text = text;
      [form, code] = [null, editor(text, (typed) => draft.change({ text: typed, keys: null }))];
    } else {
      if (found && !found.written) throw new Error(`${t("compose.mendFirst")} ${found.errors[0].message}`);
      draft.parts.keys ??= found.written;
      [form, code] = [new ScenarioForm(draft, uploads), null];
    }
    draft.version += 1;
    fill(body, (form ?? code).element);
    sides.press(side);
    await check().catch((error) => fill(verdict, problem(error)));
  }

  const start = (more) => async () => {
    const found = await lastCheck(draft, uploads, () => check({ insisting: true }));
    if (!errorsOf(found).length) return launch(draft, element, more);
    (body.querySelector(".problem") ?? verdict).scrollIntoView({ block: "center" });
  };

  function drawHeading() {
    const { name: saved, run, description, time } = draft.parts;
    fill(title, saved ?? (name || t(run ? "run.again" : "gallery.blank")));
    fill(standing, time ? t("compose.unsaved") : description);
  }
  draft.onchange = () => {
    drawHeading();
    checkSoon();
  };
  uploads.readers = (file) => {
    const holders = holdersOf(seats, file);
    return holders.length ? t("uploads.only", { names: someNames(holders) }) : t("uploads.all");
  };
  uploads.onremove = (file) => form && draft.change({ keys: withoutFiles(draft.parts.keys, [file], { ofSeats: true }) });
  uploads.acceptDrops(signal);
  drawHeading();
  // Text with an error in it cannot be read into the form.
  await show("form").catch(() => show("yaml"));
  const element = h("div.page",
    h("header", h("div", title, standing), sides),
    h("div.compose", body,
      h("aside.card.stack",
        modelField(draft, session),
        uploads.element,
        verdict,
        button(t("compose.start"), start({}), { kind: "primary", picture: "play" }),
        h("div.cluster.even",
          button(t("compose.save"), () => offerToSave(draft, uploads, drawHeading)),
          button(t("compose.download"), () => download(draft, uploads), { picture: "download" })),
        h("div.cluster.apart",
          button(t("compose.step"), start({ max_turns: 1 }), { kind: "quiet" }),
          button(t("compose.startOver"), () => offerToStartOver(draft), { kind: "quiet" })))));
  return element;
}

async function freshParts(name, { saved, run }) {
  const given = (draft) => Object.fromEntries(Object.entries(draft).filter(([, value]) => value !== null));
  if (saved) {
    const [draft, all] = [await post(`saved/${encodeURIComponent(saved)}/drafts`), await get("saved")];
    return { ...given(draft), saved, name: all.find(({ id }) => id === saved).name };
  }
  if (run) {
    const draft = given(await post(runPath(run, "drafts")));
    return { ...draft, description: t(draft.run ? "run.again.advice" : "run.again.outline") };
  }
  if (!name) {
    const agents = [1, 2].map((n) => ({ name: t("compose.newSeat", { n }) }));
    return { text: "", keys: { topic: "", protocol: { type: "debate" }, agents } };
  }
  const { text, description } = await get(`scenarios/${name.split("/").map(encodeURIComponent).join("/")}`);
  return { scenario: name, text, description };
}

function offerToStartOver(draft) {
  function startOver() {
    Draft.forget(draft.place);
    reopen();
  }
  dialog(t("compose.startOver"), [
    h("p.faint", t("compose.startOver.advice")),
    h("div.cluster", button(t("compose.startOver"), startOver, { kind: "primary" })),
  ]);
}

function problem({ message, line }, code, field) {
  const jump = (label, work) => [button(label, work, { kind: "chip.failed" }), " "];
  return h("p.problem",
    line && code && jump(t("compose.line", { line: String(line) }), () => code.goTo(line)),
    field && jump(t("compose.show"), () => field.querySelector("[data-focus]")?.focus()),
    message);
}
