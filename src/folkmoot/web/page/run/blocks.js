// Draws each kind of block. What an event shows is decided in report/blocks.py.

import { button, guarded, iconButton } from "../controls.js";
import { h, icon } from "../dom.js";
import { tallyBars } from "../draw/bars.js";
import { asText, language, named, t } from "../words/index.js";
import { linkCitations, prose } from "./prose.js";

/** `inspect` may have `citation`, `link`, `prompt` and `fork`. What it lacks is not offered. */
export function rowOf(events, log, inspect) {
  const blocks = events.map((event) => KINDS[event.block.kind](event.block, event, log, inspect));
  return h(`div.row.${events.length > 1 ? "abreast" : ""}`, blocks);
}

export const statusChip = (status) => h(`span.chip.${status}`, named("status", status));

export const avatar = (name) =>
  h("span.avatar", { "aria-hidden": "true" }, (name.match(/\d{1,3}$/) ?? [...name])[0]);

function speech({ speaker, text, asides, marks, citations }, event, log, inspect) {
  const aside = asides.join(" · ");
  const body = prose(event.html, text);
  if (event.data?.action) nameAction(body, event.data);
  const open = (index) => guarded(() => inspect.citation(event, index));
  if (citations.length) linkCitations(body, citations, open);
  const chips = [
    ...citations.map(({ source, status, document }, index) =>
      h(`button.chip.${status}`, { type: "button", onclick: open(index) },
        [source, named("citation", status), document].filter(Boolean).join(" · "))),
    ...marks.map((mark) => h("span.chip.flag", mark)),
  ];
  const kind = event.type === "inner" ? [log.colour(event.seat), "inner"]
    : [log.colour(speaker), event.audience?.length < log.seats.length && "private", event.origin].filter(Boolean);
  return h(`article.speech.${kind.join(".")}`, { "data-seq": event.seq },
    h("header", avatar(speaker), h("h3", speaker), Boolean(aside) && h("small", { title: aside }, aside),
      h("span.actions",
        inspect.link && iconButton("link", t("link"), () => inspect.link(event)),
        inspect.prompt && event.type !== "inner" && log.prompted.has(event.key)
          && iconButton("prompt", t("prompt.open"), () => inspect.prompt(event)),
        inspect.fork && event.type === "message"
          && iconButton("fork", t("fork.open"), () => inspect.fork(event)))),
    body,
    chips.length > 0 && h("footer.marks", chips));
}

/** An action is recorded as `[bid, price: 3]`, and the page may have its own words for those names. */
function nameAction(body, { action }) {
  const words = body.firstElementChild?.firstChild;
  if (language === "en" || !words?.data?.startsWith(`[${action}`)) return;
  words.data = words.data.replace(/^\[[^\]]*\]/, (written) =>
    written.replace(action, () => named("action", action)).replace(/, (\w+): /g, (_, key) => `，${named("field", key)}：`));
}

const remark = ({ lead, body, tone }) =>
  h(`p.remark.${tone === "warning" ? tone : ""}`, Boolean(lead) && [h("b", lead), " "], body);

/** The block is the summary, and the event has the whole call. */
const tool = ({ seat, name, arguments: given, error }, event, log) =>
  h(`details.tool.${log.colour(seat)}.${error ? "failed" : ""}`,
    h("summary", icon("tool"), h("b", seat), h("code", `${name}(${given})`),
      error && h("span.chip.unknown", t("tool.failed"))),
    h("pre", event.arguments),
    Boolean(event.text) && h("pre", event.text),
    event.passages.map(({ source, location, text }) =>
      h("blockquote", h("cite", [source, location].filter(Boolean).join(", ")), text)));

const shift = ({ seat, moves, moved_by: by, why }, _, log) =>
  h(`p.remark.shift.${log.colour(seat)}`, h("b", seat),
    moves.map(([name, old, now]) =>
      h("span.move", `${name} `, h("del", asText(old ?? "?")), " → ", h("ins", asText(now)))),
    h("span", [by && t("shift.by", { seat: by }), why].filter(Boolean).join(" ")));

const count = (block, event) =>
  h("section.tally",
    h("h3.eyebrow", `${t("tally")} · ${named("method", block.method)}`),
    Boolean(block.question) && h("p", block.question),
    tallyBars(event),
    Object.entries(block.reason_by_voter).map(([voter, why]) => h("p.faint", h("b", voter), " ", why)));

const briefing = (_, { seat, briefing: text }, log) =>
  h(`section.briefing.${log.colour(seat)}`, h("h3.eyebrow", t("seat.yours", { seat })), h("p", text));

/** An ending that a follow-up has gone on from. */
const outcome = (_, end, log, inspect) =>
  h("section.ending.finished", { "data-seq": end.seq },
    h("h3.eyebrow", named("status", end.status)), conclusion(end, end.html, end.repeats, inspect));

const KINDS = { speech, remark, tool, shift, count, briefing, outcome };

/** The engine's reasons tell of keys and flags where the page has a button. */
export function reasonOf({ status, cause, reason, limits, steerable }) {
  if (status === "limit" && cause in limits) {
    return t("ending.limit", { limit: named("limit", cause), n: String(limits[cause]) });
  }
  if (!steerable && !reason && status !== "finished") return t("ending.owner");
  return status === "interrupted" && steerable ? t("ending.interrupted") : reason;
}

/** Where the run stands, if it stands still and is not waiting for the reader. */
export function ending(summary, log, inspect) {
  const { status, steerable, result, result_html: html } = summary;
  if (status === "running" || status === "waiting") return null;
  if (status === "paused") return h("p.remark.resting", t(steerable ? "paused" : "ending.owner"));
  const reason = reasonOf(summary);
  return h(`section.ending.${status}`,
    h("h3.eyebrow", named("status", status)),
    Boolean(reason) && h("p.faint", reason),
    conclusion(summary, html, result === log.lastMessage?.content, status === "finished" ? inspect : {}));
}

/** `inspect.result` leads to a better place to read it, if there is one. */
function conclusion({ caveats = [], author }, html, repeats, inspect) {
  return [
    caveats.map(({ text }) => h("p.caveat", h("b", t("incomplete")), " ", text)),
    inspect.result ? h("div", button(...inspect.result))
      : Boolean(html) && !repeats && [h("h4", author ? t("result.by", { seat: author }) : t("result")), prose(html)],
  ];
}
