// Setting up a run, in a form or as YAML. The server checks the draft as it changes.

import { get, post } from "../api.js";
import { editor } from "../compose/editor.js";
import { scenarioForm } from "../compose/form.js";
import { uploads } from "../compose/uploads.js";
import { asYaml } from "../compose/yaml.js";
import { button, field, switcher } from "../controls.js";
import { fill, h, settled } from "../dom.js";
import { go } from "../places.js";
import { brief, dollars, named, someNames, t } from "../words/index.js";

export async function compose({ name, session }) {
  const written = name ? await get(`scenarios/${name.split("/").map(encodeURIComponent).join("/")}`) : null;
  const key = `draft ${name}`;
  const blank = written ? { scenario: name } : { text: t("compose.starter") };
  let draft = JSON.parse(sessionStorage.getItem(key)) ?? blank;
  // The server deletes an upload that no run has used for a day.
  if (draft.upload) await get(`uploads/${draft.upload}`).catch(() => delete draft.upload);
  let code = null;
  const body = h("div");
  const verdict = h("div.stack.verdict", { "aria-live": "polite" });

  function change(keys) {
    draft = { ...draft, ...keys };
    sessionStorage.setItem(key, JSON.stringify(draft));
    checkSoon();
  }
  async function check() {
    const asked = draft;
    const { errors, estimate, models, warnings } = await post("checks", asked);
    if (asked === draft) {
      code?.mark(errors);
      fill(verdict, errors.map((error) => problem(error, code)), estimate && forecast(estimate),
        runsOn(models), warnings.map((warning) => h("p.problem.warning", warning)));
    }
    return errors;
  }
  const checkSoon = settled(() => check().catch((error) => fill(verdict, problem(error))));
  /** The scenario as its author would write it, without what only this run is given. */
  async function asWritten(changes) {
    const { scenario, text, upload } = draft;
    const own = { scenario, text, ...changes };
    let checked = await post("checks", own);
    if (!checked.scenario && upload) checked = await post("checks", { ...own, upload });
    if (!checked.scenario) throw new Error(`${t("compose.mendFirst")} ${checked.errors[0].message}`);
    return checked.scenario;
  }
  async function show(side) {
    const { topic, seats } = draft;
    if (side === "form") {
      const keys = await asWritten({});
      fill(body, scenarioForm(topic ?? keys.topic, seats ?? keys.agents, change));
      code = null;
      return;
    }
    if (topic !== undefined || seats) {
      change({ text: asYaml(await asWritten({ topic, seats })), topic: undefined, seats: undefined });
    }
    code = editor(draft.text ?? written.text, (text) => change({ text }));
    fill(body, code.element);
    checkSoon();
  }
  async function start(more) {
    if ((await check()).length) return verdict.scrollIntoView({ block: "nearest" });
    go("run", (await post("runs", { ...draft, ...more })).run);
  }
  function startOver() {
    sessionStorage.removeItem(key);
    dispatchEvent(new HashChangeEvent("hashchange"));
  }

  // Text with an error in it cannot be read into the form.
  const side = await show("form").then(() => "form", () => show("yaml").then(() => "yaml"));
  await check();
  const model = h("input", {
    value: draft.model,
    placeholder: session.model ?? "provider:name",
    spellcheck: "false",
    autocapitalize: "off",
    oninput: () => change({ model: model.value.trim() || undefined }),
  });
  return h("div.page",
    h("header", h("div", h("h1", name || t("gallery.blank")), h("p", written?.description)),
      switcher([["form", t("compose.form")], ["yaml", "YAML"]], side, show)),
    h("div.compose", body,
      h("aside.card.stack",
        field(t("compose.model"), model, t("compose.model.advice")),
        uploads(draft.upload, (upload) => change({ upload })),
        verdict,
        button(t("compose.start"), () => start({}), { kind: "primary", picture: "play" }),
        h("div.cluster.apart",
          button(t("compose.step"), () => start({ max_turns: 1 }), { kind: "quiet" }),
          button(t("compose.startOver"), startOver, { kind: "quiet" })))));
}

function problem({ message, line }, code) {
  const jump = line && code
    && button(t("compose.line", { line: String(line) }), () => code.goTo(line), { kind: "chip.failed" });
  return h("p.problem", jump && [jump, " "], message);
}

const runsOn = (models) => models.length > 0 && h("p.faint",
  t("compose.runsOn", { models: someNames(models) }), " ", models.includes("local") && t("compose.local"));

function forecast({ seats, calls, input_tokens: read, output_tokens: written, cost, unknown, limit }) {
  const figure = (label, value) => h("div", h("dt", label), h("dd", value));
  return [
    h("dl.figures",
      figure(t("seats"), brief(seats)),
      !unknown && [figure(t("spending.calls"), `~${brief(calls)}`), figure(t("spending.tokens"), `~${brief(read + written)}`)],
      Boolean(cost) && figure(t("spending.cost"), `~${dollars(cost)}`)),
    limit && h("p.faint", t("compose.limit", { limit: named("limit", limit) })),
  ];
}
