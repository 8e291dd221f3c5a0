// A fork beside the run that it came from, from the place where they part.

import { empty } from "../controls.js";
import { fill, h, paced } from "../dom.js";
import { place } from "../places.js";
import { rowOf, statusChip } from "../run/blocks.js";
import { Feed } from "../run/feed.js";
import { inspector } from "../run/inspect.js";
import { steering } from "../run/steering.js";
import { Transcript } from "../run/transcript.js";
import { t } from "../words/index.js";
import { troubleInWords } from "./watch.js";

export async function compare({ name, query, signal }) {
  const as = query.get("as");
  const fork = await Feed.open(name, { as, signal });
  if (!fork.summary.parent) {
    const back = h("a.button", { href: place("run", name, { as }) }, t("compare.alone"));
    return empty(t("compare.none"), t("compare.none.advice"), back);
  }
  const parent = await Feed.open(fork.summary.parent, { as, signal });
  const shared = sharedEvents(parent.log.rows.flat(), fork.log.rows.flat());
  return h("div.compare",
    h("h1", { title: fork.summary.topic }, fork.summary.topic),
    branch(t("compare.original"), parent, shared, as, signal),
    branch(t("compare.fork"), fork, shared, as, signal));
}

/** By event and not by row, since a fork may be from within a round that was spoken at once. */
function sharedEvents(ours, theirs) {
  const same = (one, other) => ["seq", "time", "content"].every((key) => one[key] === other?.[key]);
  const parting = ours.findIndex((event, n) => !same(event, theirs[n]));
  return parting < 0 ? ours.length : parting;
}

function branch(title, feed, shared, as, signal) {
  const { run } = feed.summary;
  const inspect = inspector(run, { as, owner: true });
  const spoken = feed.log.takeFirst(shared).filter(({ type }) => type === "message");
  // The last shared words stay, as the thing that both branches answer.
  const last = spoken.pop();
  const parting = h("p.parting", t("compare.parting"));
  const lead = [
    as && h("p.lead.faint", t("seeAs.note", { seat: as })),
    spoken.length > 0 && h("p.lead.faint", t("compare.shared", { n: spoken.length })),
    last && rowOf([last], feed.log, inspect),
    parting,
  ];
  const transcript = new Transcript(feed.log, inspect, lead);
  const steer = steering(feed);
  const standing = h("span.faint.grow");
  function draw() {
    const { status } = feed.summary;
    const advice = troubleInWords(feed.trouble) || (status === "waiting" ? t("compare.waiting") : "");
    fill(standing, statusChip(status), " ", advice);
    transcript.draw(feed.summary);
    steer.draw();
  }
  feed.onchange = paced(draw);
  signal.addEventListener("abort", () => transcript.close());
  transcript.show(() => parting);
  draw();
  return h("section.branch", { "aria-label": title },
    h("header.cluster", h("h2", title), standing, steer.element,
      h("a.button.quiet", { href: place("run", run, { as }) }, t("compare.alone"))),
    transcript.element);
}
