// Draws the five kinds of block. What an event shows is decided in report/blocks.py.

import { guarded, iconButton } from "../controls.js";
import { h, icon } from "../dom.js";
import { tallyBars } from "../draw/bars.js";
import { asText, named, say, t } from "../words/index.js";
import { linkCitations, prose } from "./prose.js";

/** `inspect` may have `citation`, `prompt` and `fork`. What it lacks is not offered. */
export function rowOf(events, log, inspect) {
  const blocks = events.map((event) => KINDS[event.block.kind](event.block, event, log, inspect));
  return h(`div.row.${events.length > 1 ? "abreast" : ""}`, blocks);
}

export const avatar = (name) =>
  h("span.avatar", { "aria-hidden": "true" }, (name.match(/\d{1,3}$/) ?? [...name])[0]);

function speech({ speaker, text, asides, marks, citations }, event, log, inspect) {
  const aside = asides.map((each) => say(each)).join(" · ");
  const body = prose(event.html, text);
  const open = (index) => guarded(() => inspect.citation(event, index));
  if (citations.length) linkCitations(body, citations, open);
  const chips = [
    ...citations.map(({ source, status, document }, index) =>
      h(`button.chip.${status}`, { type: "button", onclick: open(index) },
        [source, named("citation", status), document].filter(Boolean).join(" · "))),
    ...marks.map((mark) => h("span.chip.flag", say(mark))),
  ];
  const kind = [log.colour(speaker), event.audience && "private", event.origin].filter(Boolean);
  return h(`article.speech.${kind.join(".")}`, { "data-seq": event.seq },
    h("header", avatar(speaker), h("h3", speaker), Boolean(aside) && h("small", { title: aside }, aside),
      h("span.actions",
        inspect.prompt && log.prompted.has(event.key)
          && iconButton("prompt", t("prompt.open"), () => inspect.prompt(event)),
        inspect.fork && event.type === "message"
          && iconButton("fork", t("fork.open"), () => inspect.fork(event)))),
    body,
    chips.length > 0 && h("footer.marks", chips));
}

const remark = ({ lead, body, tone }) =>
  h(`p.remark.${tone === "warning" ? tone : ""}`, Boolean(lead) && [h("b", say(lead)), " "], say(body));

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

const count = (block) =>
  h("section.tally",
    h("h3.eyebrow", `${t("tally")} · ${say(block.method)}`),
    Boolean(block.question) && h("p", block.question),
    tallyBars(block),
    Object.entries(block.reason_by_voter).map(([voter, why]) => h("p.faint", h("b", voter), " ", why)));

const KINDS = { speech, remark, tool, shift, count };

/** The engine's reasons are English, and tell of keys and flags where the page has a button. */
export function reasonOf({ status, cause, reason, limits, steerable }) {
  if (status === "limit" && cause in limits) {
    return t("ending.limit", { limit: named("limit", cause), n: String(limits[cause]) });
  }
  return status === "interrupted" && steerable ? t("ending.interrupted") : reason;
}

/** Where the run stands, if it stands still and is not waiting for the reader. */
export function ending(summary, log) {
  const { status, steerable, result, result_html: html, author, caveats = [] } = summary;
  if (status === "running" || status === "waiting") return null;
  if (status === "paused") return h("p.remark.resting", t(steerable ? "paused" : "status.paused"));
  const reason = reasonOf(summary);
  const shown = Boolean(html) && result !== log.lastMessage?.content;
  return h(`section.ending.${status}`,
    h("h3.eyebrow", named("status", status)),
    Boolean(reason) && h("p.faint", reason),
    caveats.map((line) => h("p.caveat", h("b", t("incomplete")), " ", say(line, 6))),
    shown && [h("h4", author ? t("result.by", { seat: author }) : t("result")), prose(html)]);
}
