// One run: its transcript, its memo, its drawings, and the ways to steer it and join it.

import { get, runPath } from "../api.js";
import { announce, button, select, switcher } from "../controls.js";
import { fill, h, icon, paced } from "../dom.js";
import { Panel } from "../draw/panel.js";
import { widthOf } from "../draw/text.js";
import { go, place } from "../places.js";
import { statusChip } from "../run/blocks.js";
import { Dock } from "../run/dock.js";
import { Feed } from "../run/feed.js";
import { finder } from "../run/find.js";
import { inspector } from "../run/inspect.js";
import { HAVE_MEMOS, MemoPane } from "../run/memo.js";
import { offerExport, offerInvitation, seatChoices, showForks } from "../run/sharing.js";
import { steering } from "../run/steering.js";
import { Transcript } from "../run/transcript.js";
import { moment, named, t } from "../words/index.js";

const MOST_NAMED = 12;

export async function watch({ name, query, session, signal }) {
  const owner = session.role === "owner";
  const as = owner ? query.get("as") : null;
  const feed = await Feed.open(name, { as, seat: as ?? session.seat, signal });
  const { log, summary } = feed;
  const { run, protocol } = summary;
  const seesAll = owner && !as;
  const [forks, invited] = await Promise.all([owner ? get(runPath(run, "forks")) : [], seesAll ? get(runPath(run, "players")) : []]);
  feed.invited = new Set(invited);
  /** The side that the reader has asked for. Until then, a council opens at its memo once it has one. */
  let chosen = null;

  const result = as ? [t("seeAs.result"), () => go("run", run)]
    : seesAll && protocol === "council" && [t("memo.open"), () => choose("memo")];
  const transcript = new Transcript(log, { ...inspector(run, { as, owner }), result }, lead(feed, owner));
  const memo = new MemoPane(run);
  const panel = new Panel(log);
  const dock = new Dock(feed, () => {
    choose(null);
    transcript.toEnd();
  });
  const steer = steering(feed);
  const find = finder(run, as, goTo);
  const standing = h("span", { role: "status" });
  const trouble = h("p.problem", { role: "alert" });
  const sides = switcher([["memo", t("memo")], ["talk", t("transcript")], ["panel", t("overview")]], choose);
  const exportable = () => ({ measured: log.measures.size > 0, memo: seesAll && log.endings > 0 });
  const element = h("div.watch",
    h("header",
      h("div.title", h("h1", { title: summary.topic }, summary.topic),
        h("p.faint", standing, facts(summary, { owner, as, forks }))),
      h("div.cluster.tools", steer.element, owner && ownersTools(feed, as),
        button(t("find"), () => find(), { kind: "quiet.minor", picture: "find" }),
        button(t("export"), () => offerExport(run, as, exportable()), { kind: "quiet.minor", picture: "download" }))),
    trouble, sides,
    h("div.talk", memo.element, transcript.element, dock.element),
    panel.element);

  function choose(side) {
    chosen = side;
    const hasMemo = seesAll && HAVE_MEMOS.includes(protocol) && log.endings > 0;
    const decided = hasMemo && protocol === "council" && feed.summary.status === "finished";
    element.dataset.side = side ?? (decided ? "memo" : "talk");
    element.classList.toggle("has-memo", hasMemo);
    sides.press(element.dataset.side);
    if (element.dataset.side === "memo") memo.draw(log.endings);
  }
  function goTo(seq) {
    choose("talk");
    transcript.goTo(seq);
    history.replaceState(null, "", place("run", run, { as, at: seq }));
  }

  let status;
  let heard = log.lastMessage;
  const drawFigures = paced(() => panel.draw(), 500);
  function draw() {
    if (status !== feed.summary.status) fill(standing, statusChip((status = feed.summary.status)));
    if (heard !== log.lastMessage) {
      heard = log.lastMessage;
      announce(`${heard.speaker}: ${heard.content}`);
    }
    trouble.textContent = troubleInWords(feed.trouble);
    choose(chosen);
    transcript.draw(feed.summary);
    dock.draw();
    steer.draw();
    drawFigures();
  }
  feed.onchange = paced(draw);
  signal.addEventListener("abort", () => transcript.close());
  if (summary.status === "finished") transcript.hold();
  draw();
  const at = Number(query.get("at"));
  if (Number.isInteger(at) && at > 0) goTo(at);
  if (query.get("find")) find(query.get("find"));
  return element;
}

export const troubleInWords = (error) =>
  !error ? "" : error.status ? error.message : t("error.reconnecting");

function facts({ run, protocol, time, parent }, { owner, as, forks }) {
  return [
    h("span", named("kind", protocol)),
    h("span.spare", moment(time)),
    owner && h("span.spare", run),
    owner && parent && h("a", { href: place("compare", run, { as }) }, t("compare.open")),
    forks.length > 0 && button(t("forks", { n: forks.length }), () => showForks(forks, as), { kind: "plain" }),
  ];
}

function ownersTools(feed, as) {
  const { summary } = feed;
  const views = seatChoices(summary).map(([seat]) => [seat, t("seeAs.seat", { seat })]);
  const onchange = ({ target }) => go("run", summary.run, { as: target.value });
  return [
    select([["", t("seeAs.all")], ...views], as ?? "", { id: "see-as", "aria-label": t("seeAs"), onchange }),
    h("a.button.quiet.minor", { href: place("new", "", { run: summary.run }), title: t("run.again") }, icon("again"), h("span", t("run.again"))),
    button(t("invite"), () => offerInvitation(feed, as), { kind: "quiet.minor", picture: "person" }),
  ];
}

function lead({ log, summary: { topic, agents } }, owner) {
  const rest = agents.length - MOST_NAMED;
  return h("div.lead",
    // The heading has room for two lines, and on a phone they are short.
    widthOf(topic) > 400 && h(`p.topic.${widthOf(topic) > 560 ? "long" : ""}`, topic),
    h("ul.seats", { "aria-label": t("seats") },
      agents.slice(0, MOST_NAMED).map((seat) => h(`li.${log.colour(seat)}`, seat)),
      rest > 0 && h("li", `+${rest}`)),
    log.seat && h("p.faint", t(owner ? "seeAs.note" : "player.note", { seat: log.seat })));
}
