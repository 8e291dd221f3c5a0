// What the page knows of a run: its events, folded as they arrive into what is drawn.

import { isTable } from "../values.js";
import { t } from "../words/index.js";

const COLOURS = 8;
const ABREAST = 6;

export class Log {
  start = null;
  seq = 0;
  /** The transcript. A row holds one event, or speeches that were made at once. */
  rows = [];
  messages = 0;
  lastMessage = null;
  /** Speeches under way, by key. */
  drafts = new Map();
  /** The keys of the turns that a model took, which therefore have a prompt. */
  prompted = new Set();
  /** The latest event with a tally's block. */
  tally = null;
  places = [];
  at = new Map();
  time = "";
  /** By name, the points `{x, seat, value}` of what seats report, and of what is measured.
   * A missing answer is null, and so is the seat of a value that is the whole world's. */
  stances = new Map();
  measures = new Map();
  measuredRounds = new Set();
  /** How often it has finished, as it does again after each follow-up. */
  endings = 0;
  /** The questions that ask again for an answer which would not do. */
  askedAgain = new Set();
  /** By speaker, how often each hearer was in a limited audience. */
  links = new Map();
  spending = new Map();
  usage = { calls: 0, tokens: 0, cost: 0 };
  /** By key, the people whose answers are stored, and not yet in the transcript. */
  answered = new Map();
  /** By a question's number, the text that it was answered with. */
  answers = new Map();
  /** The open questions, by key. */
  #asked = new Map();
  #colours = new Map();
  #finish = null;

  /** `seat` is the one whose view this is, if it is not the owner's. */
  constructor(seat = null) {
    this.seat = seat;
  }

  get seats() {
    return this.start?.agents ?? [];
  }

  /** A class that sets `--seat`. Seats have theirs by place, as in the exports. */
  colour(name) {
    return this.#colours.has(name) ? `c${this.#colours.get(name) % COLOURS}` : "";
  }

  add(event) {
    if (event.type === "speaking" || event.type === "token") return this.#draft(event);
    if (event.seq <= this.seq) return;
    this.seq = event.seq;
    if (["message", "pass", "answer", "question"].includes(event.type)) {
      this.drafts.delete(event.key);
      this.answered.delete(event.key);
    }
    this.#fold(event);
    if (event.block?.kind === "count") this.tally = event;
    if (event.block) this.#place(event);
  }

  /** Takes the first `count` events out of the transcript, and gives them. */
  takeFirst(count) {
    const taken = this.rows.flat().slice(0, count);
    const gone = new Set(taken);
    this.rows = this.rows.map((row) => row.filter((event) => !gone.has(event))).filter(({ length }) => length);
    return taken;
  }

  #fold(event) {
    switch (event.type) {
      case "start":
        this.start = event;
        return event.agents.forEach((name, place) => this.#colours.set(name, place));
      case "message":
        return this.#hear(event);
      case "call":
        return this.#spend(event);
      case "inner":
        return event.spent?.usage.calls && this.#spend({ ...event, usage: event.spent.usage, key: "within" });
      case "change":
        return this.#change(event.patch);
      case "measure":
        this.measuredRounds.add(event.round);
        return plot(this.measures, event.round, [...Object.entries(event.values), [null, event.world]]);
      case "response":
        return this.#respond(event);
      case "question":
        this.#asked.set(event.key, event);
        if (event.step) this.askedAgain.add(event.seq);
        return event.briefing && this.#place({ ...event, block: { kind: "briefing" } });
      case "end":
        return this.#end(event);
    }
  }

  #respond({ key, seat, text }) {
    const question = this.#asked.get(key);
    if (!this.#asked.delete(key)) return;
    this.answers.set(question.seq, text);
    if (question.kind === "turn") this.answered.set(key, seat);
  }

  #end(end) {
    this.drafts.clear();
    if (end.status !== "finished" || end.cause === "answered") return;
    this.endings += 1;
    const repeats = !end.html || end.result === this.lastMessage?.content;
    const saysMore = !repeats || end.caveats.length > 0;
    // It goes into the transcript only if the run goes on.
    this.#finish = saysMore ? { ...end, repeats, block: { kind: "outcome" } } : null;
  }

  #place(event) {
    if (this.#finish) this.rows.push([this.#finish]);
    this.#finish = null;
    const row = this.rows.at(-1);
    const round = roundOf(event);
    if (round && row && row.length < ABREAST && roundOf(row[0]) === round) row.push(event);
    else this.rows.push([event]);
  }

  #draft({ type, key, seat, text, first }) {
    const before = type === "token" && !first ? (this.drafts.get(key)?.text ?? "") : "";
    this.drafts.set(key, { seat, text: before + (text ?? "") });
  }

  #hear(message) {
    this.messages += 1;
    this.lastMessage = message;
    if (!message.audience || !this.#colours.has(message.speaker)) return;
    for (const seat of message.audience.filter((each) => each !== message.speaker)) {
      const hearers = entry(this.links, message.speaker, () => new Map());
      hearers.set(seat, (hearers.get(seat) ?? 0) + 1);
    }
  }

  #spend({ key, seat, usage }) {
    this.prompted.add(key);
    const own = entry(this.spending, seat, () => ({ input: 0, cached: 0, output: 0, unknown: 0 }));
    own.unknown += usage.input_tokens === null || usage.output_tokens === null;
    own.input += (usage.input_tokens ?? 0) - (usage.cached_tokens ?? 0);
    own.cached += usage.cached_tokens ?? 0;
    own.output += usage.output_tokens ?? 0;
    this.usage = {
      calls: this.usage.calls + usage.calls,
      tokens: sum(this.usage.tokens, usage.input_tokens, usage.output_tokens),
      cost: sum(this.usage.cost, usage.cost),
    };
  }

  #change({ seats, places, at, time }) {
    if (isTable(seats)) plot(this.stances, this.messages, Object.entries(seats));
    if (Array.isArray(places)) this.places = places;
    else if (isTable(places)) this.places = [...new Set([...this.places, ...Object.keys(places)])];
    if (typeof time === "string") this.time = time;
    for (const [seat, place] of Object.entries(isTable(at) ? at : {})) {
      if (place === null) this.at.delete(seat);
      else this.at.set(seat, String(place));
    }
  }
}

/** One unknown makes the sum unknown. */
const sum = (...parts) => (parts.includes(null) ? null : parts.reduce((a, b) => a + b));

/** The seats of a simultaneous round have keys that differ only after the `#`. */
const roundOf = ({ type, key }) => type === "message" && key?.includes("#") && key.split("#")[0];

function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

function plot(courses, x, bySeat) {
  for (const [seat, values] of bySeat) {
    for (const [name, value] of Object.entries(isTable(values) ? values : {})) {
      const title = seat === null ? `${name} (${t("course.world")})` : name;
      entry(courses, title, () => []).push({ x, seat, value });
    }
  }
}
