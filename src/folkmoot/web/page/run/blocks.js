// What each event looks like in the transcript.

import { guarded, iconButton } from "../controls.js";
import { h, icon } from "../dom.js";
import { tallyBars } from "../draw/bars.js";
import { asText, named, someNames, t } from "../words/index.js";
import { linkCitations, owned, prose } from "./prose.js";

/** `inspect` may have `citation`, `prompt` and `fork`. What it lacks is not offered. */
export function rowOf(events, log, inspect) {
  const blocks = events.map((event) => BLOCKS[event.type](event, log, inspect));
  return h(`div.row.${events.length > 1 ? "abreast" : ""}`, blocks);
}

export const avatar = (name) =>
  h("span.avatar", { "aria-hidden": "true" }, (name.match(/\d{1,3}$/) ?? [...name])[0]);

function speech(event, log, inspect) {
  const speaker = event.speaker ?? event.seat;
  const aside = asideOf(event);
  const body = prose(event.html, event.content);
  const citations = event.citations ?? [];
  const open = (index) => guarded(() => inspect.citation(event, index));
  if (citations.length) linkCitations(body, event, open);
  const marks = [
    ...citations.map(({ source, status, document }, index) =>
      h(`button.chip.${status}`, { type: "button", onclick: open(index) },
        [owned(source, event.speaker), named("citation", status), document].filter(Boolean).join(" · "))),
    ...(event.flags ?? []).map((flag) => h("span.chip.flag", named("flag", flag))),
  ];
  const kind = [log.colour(speaker), event.audience && "private", event.origin].filter(Boolean);
  return h(`article.speech.${kind.join(".")}`, { "data-seq": event.seq },
    h("header", avatar(speaker), h("h3", speaker), aside && h("small", { title: aside }, aside),
      h("span.actions",
        inspect.prompt && log.prompted.has(event.key)
          && iconButton("prompt", t("prompt.open"), () => inspect.prompt(event)),
        inspect.fork && event.type === "message"
          && iconButton("fork", t("fork.open"), () => inspect.fork(event)))),
    body,
    marks.length > 0 && h("footer.marks", marks));
}

function asideOf({ type, speaker, audience, origin }) {
  if (type === "answer") return t("aside.offRecord");
  const hearers = audience?.filter((seat) => seat !== speaker);
  const heard = hearers
    && (hearers.length ? t("aside.only", { names: someNames(hearers) }) : t("aside.private"));
  return [origin === "outside" && t("aside.outside"), heard].filter(Boolean).join(" · ");
}

function pass({ seat, op, cause, reason }) {
  // The complaint about an unreadable ballot may quote it.
  const why = op !== "ask" && cause === "unreadable" ? t("pass.unreadable") : reason;
  const tag = cause === "declined" ? "p.remark" : "p.remark.warning";
  return h(tag, h("b", t(op === "ask" ? "pass" : "pass.offRecord", { seat })), " ", why);
}

function tool(event, log) {
  return h(`details.tool.${log.colour(event.seat)}.${event.error ? "failed" : ""}`,
    h("summary", icon("tool"), h("b", event.seat), h("code", `${event.name}(${event.arguments})`),
      event.error && h("span.chip.unknown", t("tool.failed"))),
    h("pre", event.arguments),
    Boolean(event.text) && h("pre", event.text),
    (event.passages ?? []).map(({ source, location, text }) =>
      h("blockquote", h("cite", [source, location].filter(Boolean).join(", ")), text)));
}

function note({ text, data, warning }, log) {
  const shift = data?.shift;
  if (!shift?.from || !shift?.to) return h(`p.remark.${warning ? "warning" : ""}`, text);
  const moves = Object.entries(shift.to).map(([name, now]) =>
    h("span.move", `${name} `, h("del", asText(shift.from[name] ?? "?")), " → ", h("ins", asText(now))));
  const cause = [shift.moved_by && t("shift.by", { seat: shift.moved_by }), shift.why];
  return h(`p.remark.shift.${log.colour(shift.seat)}`,
    h("b", shift.seat), moves, h("span", cause.filter(Boolean).join(" ")));
}

export function tallyOutcome({ winner, outcome, abstained }) {
  const said = winner === null
    ? named("tally", outcome)
    : t(outcome === "tie broken" ? "tally.tieBroken" : "tally.won", { winner });
  return abstained ? `${said} ${t("tally.abstained", { n: abstained })}` : said;
}

const tally = (event) =>
  h("section.tally",
    h("h3.eyebrow", `${t("tally")} · ${named("method", event.method)}`),
    Boolean(event.question) && h("p", event.question),
    tallyBars(event),
    h("p.faint", tallyOutcome(event)),
    Object.entries(event.reasons ?? {}).map(([voter, reason]) => h("p.faint", h("b", voter), " ", reason)));

const retry = ({ seat, reason }) => h("p.remark", t("retry", { seat }), " ", reason);

const BLOCKS = { message: speech, answer: speech, pass, tool, note, tally, retry };

/** The engine's reasons are English, and tell of keys and flags where the page has a button. */
export function reasonOf({ status, cause, reason, limits, steerable }) {
  if (status === "limit" && cause in limits) {
    return t("ending.limit", { limit: named("limit", cause), n: String(limits[cause]) });
  }
  return status === "interrupted" && steerable ? t("ending.interrupted") : reason;
}

/** What the result lacks: a sentence for each cause. */
function caveats({ gaps, cause }) {
  const lines = [...Map.groupBy(gaps, (gap) => gap.cause)].map(([why, found]) => {
    const seats = found.slice(0, 6).map((gap) => gap.seat).join(", ");
    return t("gap", { seats: found.length > 6 ? `${seats} +${found.length - 6}` : seats, why: named("gap", why) });
  });
  return cause === "not_accepted" || cause === "cut_short" ? [...lines, t(`ending.${cause}`)] : lines;
}

/** Where the run stands, if it stands still and is not waiting for the reader. */
export function ending(summary, log) {
  const { status, steerable, result, result_html: html, author } = summary;
  if (status === "running" || status === "waiting") return null;
  if (status === "paused") return h("p.remark.resting", t(steerable ? "paused" : "status.paused"));
  const reason = reasonOf(summary);
  const shown = Boolean(html) && result !== log.lastMessage?.content;
  return h(`section.ending.${status}`,
    h("h3.eyebrow", named("status", status)),
    Boolean(reason) && h("p.faint", reason),
    status !== "failed" && caveats(summary).map((line) => h("p.caveat", h("b", t("incomplete")), " ", line)),
    shown && [h("h4", author ? t("result.by", { seat: author }) : t("result")), prose(html)]);
}
