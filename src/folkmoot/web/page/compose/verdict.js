// What the server's check says of a draft: its errors, its estimate, and what it needs first.

import { post } from "../api.js";
import { field } from "../controls.js";
import { h } from "../dom.js";
import { go } from "../places.js";
import { brief, bytes, dollars, named, someNames, t } from "../words/index.js";

/** The check's errors, with one for each document that has no text. */
export const errorsOf = ({ errors, unreadable }) =>
  [...unreadable.map((name) => ({ message: t("uploads.mendFirst", { name }) })), ...errors];

export function forecast({ estimate, warnings }) {
  const figure = (label, value) => h("div", h("dt", label), h("dd", value));
  const { seats, calls, input_tokens: read, output_tokens: written, cost, unknown, limit } = estimate ?? {};
  return [
    estimate && h("dl.figures",
      figure(t("seats"), brief(seats)),
      !unknown && [figure(t("spending.calls"), `~${brief(calls)}`), figure(t("spending.tokens"), `~${brief(read + written)}`)],
      Boolean(cost) && figure(t("spending.cost"), `~${dollars(cost)}`)),
    limit && h("p.faint", t("compose.limit", { limit: named("limit", limit) })),
    warnings.map((warning) => h("p.problem.warning", warning)),
  ];
}

/** Which models it would run on, what that would download, and how to use a key instead. */
export function modelNotice({ models, downloads }) {
  const fetched = downloads.map(({ model, size, for_search: search }) =>
    h("p", t(search ? "model.fetchesIndexer" : "model.fetches", { model, size: bytes(size) })));
  if (!models.includes("local")) {
    return models.length > 0 && h("div.faint", h("p", t("model.runsOn", { models: someNames(models) })), fetched);
  }
  return h("section.notice", h("h2", t("model.none")), h("p", t("model.local")), fetched,
    h("p", t("model.key")),
    h("pre", "export OPENAI_API_KEY=…\nfolkmoot serve --model openai:MODEL"),
    h("p", t("model.others")));
}

export function modelField(draft, session) {
  const input = h("input", {
    value: draft.parts.model,
    placeholder: session.model ?? "provider:name",
    spellcheck: "false",
    autocapitalize: "off",
    oninput: () => draft.change({ model: input.value.trim() || undefined }),
  });
  return field(t("compose.model"), input, t("compose.model.advice"));
}

/** What `check` finds once every file has arrived. A draft that changes meanwhile is checked again. */
export async function lastCheck(draft, uploads, check) {
  await uploads.arrived();
  const { version } = draft;
  const found = await check();
  return version === draft.version ? found : lastCheck(draft, uploads, check);
}

/** Starts the run and opens it. The screen takes no edits meanwhile, since the run would not get them. */
export async function launch(draft, screen, more = {}) {
  const focused = document.activeElement;
  screen.inert = true;
  const { run, people } = await post("runs", { ...draft.request, ...more, key: draft.key }).catch((error) => {
    screen.inert = false;
    focused.focus();
    throw error;
  });
  // Someone who takes a seat should not see the other seats' secrets.
  go("run", run, { as: people[0] });
}
