// Pause, step, stop and resume.

import { post, runPath } from "../api.js";
import { button, dialog, field, guarded, toast } from "../controls.js";
import { h } from "../dom.js";
import { named, t } from "../words/index.js";
import { reasonOf } from "./blocks.js";

/** Doubling a tiny limit would leave no room for even one more call. */
const LEAST_RISE = { turns: 1, tokens: 10000, cost: 0.1, seconds: 60 };

/** Gives the element, and a function that fits it to the run's summary. */
export function steering(feed) {
  const send = (order, body) => post(runPath(feed.summary.run, order), body).catch((error) => {
    if (error.code !== "files_changed") throw error;
    offerToAccept(error.message, () => send(order, { ...body, accept_changes: true }));
  });
  async function pause() {
    // With a slow model, nothing else would show for some time that the press was heard.
    if ((await send("pause")).status === "running") toast(t("steer.pausing"));
  }
  const resume = () =>
    ["limit", "failed"].includes(feed.summary.status) ? offerChanges(feed.summary, send) : send("resume");
  const buttons = {
    pause: button(t("steer.pause"), pause, { picture: "pause" }),
    resume: button(t("steer.resume"), resume, { kind: "primary", picture: "play" }),
    step: button(t("steer.step"), () => send("resume", { max_turns: 1 }), { picture: "step" }),
    stop: button(t("steer.stop"), () => send("stop"), { picture: "stop" }),
  };
  const element = h("div.cluster", Object.values(buttons));
  function draw() {
    const focused = element.contains(document.activeElement) && document.activeElement;
    const offered = ordersFor(feed.summary);
    for (const [order, control] of Object.entries(buttons)) control.hidden = !offered.includes(order);
    element.hidden = !offered.length;
    if (focused?.hidden) buttons[offered[0]]?.focus();
  }
  return { element, draw };
}

function ordersFor({ steerable, status, cause, questions, awaited = [] }) {
  if (!steerable || status === "finished" || cause === "answered" || cause === "message") return [];
  const asking = status === "waiting" && questions.length + awaited.length > 0;
  if (status === "running" || asking) return ["pause", "stop"];
  return status === "limit" || status === "failed" ? ["resume"] : ["resume", "step"];
}

function offerToAccept(refusal, accept) {
  const onsubmit = guarded(async () => {
    await accept();
    box.close();
  });
  const box = dialog(t("steer.resume"), h("form.stack", { onsubmit },
    h("p.faint", refusal),
    h("div.cluster", h("button.primary", t("steer.accept")))));
}

/** What stopped the run would stop it again, so this is the moment to change it. */
function offerChanges(summary, send) {
  const { status, cause, limits } = summary;
  const model = h("input", { placeholder: "provider:name", spellcheck: "false" });
  const caps = Object.entries(LEAST_RISE).filter(([name]) => name in limits).map(([name, least]) => {
    const rise = name === cause ? Math.max(limits[name], least) : 0;
    const value = Number((limits[name] + rise).toPrecision(12));
    return [name, h("input", { type: "number", min: 0, step: "any", value })];
  });
  const onsubmit = guarded(async () => {
    const raised = caps.map(([name, { value }]) => [name, value ? Number(value) : null]);
    await send("resume", { limits: Object.fromEntries(raised), model: model.value.trim() || null });
    box.close();
  });
  const box = dialog(t("steer.resume"), h("form.stack", { onsubmit },
    h("p.faint", reasonOf(summary)),
    caps.map(([name, input]) => field(named("limit", name), input, t("limit.advice"))),
    status === "failed" && field(t("model"), model, t("steer.model")),
    h("div.cluster", h("button.primary", t("steer.resume")))));
}
