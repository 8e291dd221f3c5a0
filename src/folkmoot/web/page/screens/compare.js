// A fork beside the run that it came from, from the place where they part.

import { empty } from "../controls.js";
import { fill, h, paced } from "../dom.js";
import { place } from "../places.js";
import { rowOf } from "../run/blocks.js";
import { Feed } from "../run/feed.js";
import { inspector } from "../run/inspect.js";
import { steering } from "../run/steering.js";
import { Transcript } from "../run/transcript.js";
import { t } from "../words/index.js";
import { statusChip, troubleInWords } from "./watch.js";

export async function compare({ name, signal }) {
  const fork = await Feed.open(name, { signal });
  if (!fork.summary.parent) {
    const back = h("a.button", { href: place("run", name) }, t("compare.alone"));
    return empty(t("compare.none"), t("compare.none.advice"), back);
  }
  const parent = await Feed.open(fork.summary.parent, { signal });
  const shared = sharedRows(parent.log.rows, fork.log.rows);
  return h("div.compare",
    h("h1", { title: fork.summary.topic }, fork.summary.topic),
    branch(t("compare.original"), parent, shared, signal),
    branch(t("compare.fork"), fork, shared, signal));
}

function sharedRows(ours, theirs) {
  const mark = (row) => JSON.stringify(row?.map(({ seq, time, content }) => [seq, time, content]));
  const parting = ours.findIndex((row, n) => mark(row) !== mark(theirs[n]));
  return parting < 0 ? ours.length : parting;
}

function branch(title, feed, shared, signal) {
  const { run } = feed.summary;
  const inspect = inspector(run, { owner: true });
  const spoken = feed.log.rows.splice(0, shared).filter(([{ type }]) => type === "message");
  // The last shared words stay, as the thing that both branches answer.
  const last = spoken.pop();
  const lead = [
    spoken.length > 0 && h("p.lead.faint", t("compare.shared", { n: spoken.flat().length })),
    last && rowOf(last, feed.log, inspect),
    h("p.parting", t("compare.parting")),
  ];
  const transcript = new Transcript(feed.log, inspect, lead);
  const steer = steering(feed);
  const standing = h("span.faint.grow");
  function draw() {
    const { status, questions } = feed.summary;
    const advice = troubleInWords(feed.trouble) || (questions.length ? t("compare.waiting") : "");
    fill(standing, statusChip(status), " ", advice);
    transcript.draw(feed.summary);
    steer.draw();
  }
  feed.onchange = paced(draw);
  signal.addEventListener("abort", () => transcript.close());
  transcript.hold();
  draw();
  return h("section.branch", { "aria-label": title },
    h("header.cluster", h("h2", title), standing, steer.element,
      h("a.button.quiet", { href: place("run", run) }, t("compare.alone"))),
    transcript.element);
}
