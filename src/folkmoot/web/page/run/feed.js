// Follows a run's stream into a Log, through lost connections and restarts of the server.

import { address, get, runPath } from "../api.js";
import { Log } from "./log.js";

const RETRY = 1000;

export class Feed {
  /** Why the run cannot be followed at present, if it cannot. */
  trouble = null;
  /** The seats that the owner has given out links for, and so does not answer for unasked. */
  invited = new Set();
  /** Called after every change. */
  onchange = () => {};
  #query;
  #source = null;
  #timer;
  #caughtUp;
  #over = false;
  #signal;
  #statuses = 0;

  /** Resolves once everything stored so far has been read. `as` asks for one seat's view. */
  static async open(run, { as = null, seat = as, signal }) {
    const feed = new Feed(await get(runPath(run), { as }), seat, as, signal);
    signal.throwIfAborted();
    signal.addEventListener("abort", () => feed.#finish());
    // A browser allows six connections to a server, which hidden tabs would use up.
    document.addEventListener("visibilitychange",
      () => (document.hidden ? feed.#disconnect() : feed.#connect()), { signal });
    await new Promise((resolve) => {
      feed.#caughtUp = resolve;
      feed.#connect();
    });
    return feed;
  }

  constructor(summary, seat, as, signal) {
    this.#signal = signal;
    this.summary = summary;
    this.log = new Log(seat);
    this.#query = { as };
  }

  /** A finished run has no stream, until a follow-up sets it going again. */
  reopen() {
    if (!this.#over || this.#signal.aborted) return;
    this.#over = false;
    this.#connect();
  }

  #connect() {
    this.#disconnect();
    if (this.#over) return;
    const query = { ...this.#query, after: this.log.seq };
    this.#source = new EventSource(address(runPath(this.summary.run, "stream"), query));
    // A new stream starts with the speech that is under way.
    this.#source.onopen = () => this.log.drafts.clear();
    this.#source.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#source.onerror = () => this.#reconnect();
  }

  #receive(event) {
    this.trouble = null;
    if (event.type === "status") {
      if (event.status !== "running") this.log.drafts.clear();
      if (event.status === "finished") this.#finish();
      this.#takeStatus(event);
    } else {
      this.log.add(event);
      this.onchange();
    }
  }

  /** In a seat's view the owner is still the owner, who must know why the run stands still. */
  async #takeStatus(status) {
    const number = (this.#statuses += 1);
    const own = this.#query.as && status.status !== "finished"
      && await get(runPath(status.run)).catch(() => null);
    if (number !== this.#statuses) return;
    this.summary = !own ? status : {
      ...status,
      reason: own.reason,
      cause: own.cause,
      limits: own.limits,
      questions: [...status.questions, ...own.questions.filter(({ kind }) => kind !== "turn")],
      awaited: own.questions.filter(({ kind, seat }) => kind === "turn" && seat !== this.#query.as).map(({ seat }) => seat),
    };
    this.#caughtUp();
    this.onchange();
  }

  /** A stream does not say why it failed, so an ordinary request finds out. */
  #reconnect() {
    this.#disconnect();
    this.#timer = setTimeout(async () => {
      try {
        await get(runPath(this.summary.run), this.#query);
        this.#connect();
      } catch (error) {
        this.trouble = error;
        this.#caughtUp();
        this.onchange();
        // After a restart, opening the new link in any tab lets this one in again too.
        const final = error.status < 500 && error.status !== 401;
        if (!this.#over && !final) this.#reconnect();
      }
    }, RETRY);
  }

  #disconnect() {
    clearTimeout(this.#timer);
    this.#source?.close();
  }

  #finish() {
    this.#over = true;
    this.#disconnect();
  }
}
