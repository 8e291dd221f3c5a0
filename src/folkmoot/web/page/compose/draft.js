// A scenario that is being edited. Each change is kept in this browser, so closing the tab loses none.

import { newKey, post } from "../api.js";
import { toast } from "../controls.js";
import { reopen } from "../places.js";
import { t } from "../words/index.js";

const PREFIX = "draft ";

/**
 * Its `parts` are those of a request, with `keys`, the form's data, where that is ahead of `text`,
 * and `files`, the names that should be in its upload.
 */
export class Draft {
  onchange = () => {};
  /** Goes up with each change, so that a late answer about an earlier state can be told. */
  version = 0;
  /** New with each change. Pressing Start again after a lost reply opens the run that was started. */
  key = newKey();

  /** `place` is its address on the page. `fresh` gives its parts if none are kept. */
  static async open(place, fresh, signal) {
    const kept = JSON.parse(localStorage.getItem(PREFIX + place));
    const draft = Object.assign(new Draft(), { place, parts: kept ?? await fresh() });
    // Another tab has changed it. Unless this one shows that, its next change would undo it.
    addEventListener("storage", ({ key, newValue }) => key === PREFIX + draft.place && newValue && reopen(), { signal });
    return draft;
  }

  /** The `[place, parts]` of each that has unsaved changes, the latest first. */
  static all() {
    return Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))
      .map((key) => [key.slice(PREFIX.length), JSON.parse(localStorage.getItem(key))])
      .sort(([, a], [, b]) => b.time - a.time);
  }

  static forget(place) {
    localStorage.removeItem(PREFIX + place);
  }

  change(parts) {
    this.parts = { ...this.parts, ...parts, time: Date.now() / 1000 };
    this.version += 1;
    this.key = newKey();
    try {
      localStorage.setItem(PREFIX + this.place, JSON.stringify(this.parts));
    } catch {
      toast(t("compose.notKept"));
    }
    this.onchange();
  }

  get request() {
    const { scenario, run, question, options, text, keys, upload, model } = this.parts;
    return { scenario, run, question, options, upload, model, text: keys ? JSON.stringify(keys) : text };
  }

  /** Its YAML, with the form's changes written in. */
  async text() {
    const { text, keys } = this.parts;
    return keys ? (await post("texts", { text, keys })).text : text;
  }
}
