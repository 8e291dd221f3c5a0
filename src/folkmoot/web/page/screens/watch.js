// One run: its transcript, its drawings, and the ways to steer it and join it.

import { announce, button, select, switcher } from "../controls.js";
import { fill, h, paced } from "../dom.js";
import { widthOf } from "../draw/course.js";
import { drawPanel } from "../draw/panel.js";
import { go, place } from "../places.js";
import { Dock } from "../run/dock.js";
import { Feed } from "../run/feed.js";
import { inspector } from "../run/inspect.js";
import { offerExport, offerInvitation, seatChoices } from "../run/sharing.js";
import { steering } from "../run/steering.js";
import { Transcript } from "../run/transcript.js";
import { moment, named, t } from "../words/index.js";

const MOST_NAMED = 12;

export async function watch({ name, query, session, signal }) {
  const owner = session.role === "owner";
  const as = owner ? query.get("as") : null;
  const feed = await Feed.open(name, { as, seat: as ?? session.seat, signal });
  const { log, summary } = feed;
  const transcript = new Transcript(log, inspector(summary.run, { as, owner }), lead(feed, owner));
  const dock = new Dock(feed, () => transcript.toEnd());
  const steer = steering(feed);
  const standing = h("span", { role: "status" });
  const trouble = h("p.problem", { role: "alert" });
  const panel = h("aside.panel", { "aria-label": t("overview"), tabindex: 0 });
  const sides = [["talk", t("transcript")], ["panel", t("overview")]];
  const element = h("div.watch", { "data-side": "talk" },
    h("header",
      h("div.title", h("h1", { title: summary.topic }, summary.topic),
        h("p.faint", standing, facts(summary, owner))),
      h("div.cluster.tools", steer.element, owner && ownersTools(summary, as),
        button(t("export"), () => offerExport(summary.run, as), { kind: "quiet", picture: "download" }))),
    trouble,
    switcher(sides, "talk", (side) => (element.dataset.side = side)),
    h("div.talk", transcript.element, dock.element),
    panel);

  let status;
  let heard = log.lastMessage;
  let drawnTo;
  const drawFigures = paced(() => {
    if (drawnTo !== log.seq) drawPanel(panel, log);
    drawnTo = log.seq;
  }, 500);
  function draw() {
    if (status !== feed.summary.status) fill(standing, statusChip((status = feed.summary.status)));
    if (heard !== log.lastMessage) {
      heard = log.lastMessage;
      announce(`${heard.speaker}: ${heard.content}`);
    }
    trouble.textContent = troubleInWords(feed.trouble);
    transcript.draw(feed.summary);
    dock.draw();
    steer.draw();
    drawFigures();
  }
  feed.onchange = paced(draw);
  signal.addEventListener("abort", () => transcript.close());
  if (summary.status === "finished") transcript.hold();
  draw();
  return element;
}

export const statusChip = (status) => h(`span.chip.${status}`, named("status", status));

export const troubleInWords = (error) =>
  !error ? "" : error.status ? error.message : t("error.reconnecting");

function facts({ run, protocol, time, parent }, owner) {
  return [
    h("span", protocol),
    h("span.spare", moment(time)),
    owner && h("span.spare", run),
    owner && parent && h("a", { href: place("compare", run) }, t("compare.open")),
  ];
}

function ownersTools(summary, as) {
  const views = seatChoices(summary).map(([seat]) => [seat, t("seeAs.seat", { seat })]);
  const onchange = ({ target }) => go("run", summary.run, { as: target.value });
  return [
    select([["", t("seeAs.all")], ...views], as ?? "", { id: "see-as", "aria-label": t("seeAs"), onchange }),
    button(t("invite"), () => offerInvitation(summary, as), { kind: "quiet", picture: "link" }),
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
