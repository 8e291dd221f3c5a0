// Follows a run's stream into a Log, through lost connections and restarts of the server.

import { address, get, runPath } from "../api.js";
import { Log } from "./log.js";

const RETRY = 1000;

export class Feed {
  /** Why the run cannot be followed at present, if it cannot. */
  trouble = null;
  /** Called after every change. */
  onchange = () => {};
  #query;
  #source = null;
  #timer;
  #caughtUp;
  #over = false;

  /** Resolves once everything stored so far has been read. `as` asks for one seat's view. */
  static async open(run, { as = null, seat = as, signal }) {
    const feed = new Feed(await get(runPath(run), { as }), seat, as);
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

  constructor(summary, seat, as) {
    this.summary = summary;
    this.log = new Log(seat);
    this.#query = { as };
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
      this.summary = event;
      if (event.status !== "running") this.log.drafts.clear();
      if (event.status === "finished") this.#finish();
      this.#caughtUp();
    } else {
      this.log.add(event);
    }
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
