// A draft's documents: sending them, saying at once which cannot be used, and removing them.

import { get, post, put, remove } from "../api.js";
import { button, iconButton, toast } from "../controls.js";
import { fill, h } from "../dom.js";
import { bytes, t } from "../words/index.js";

const has = (files, name) => files.some((file) => file.name === name);
const asLost = (name) => ({ name, problem: t("uploads.lost") });

export class Uploads {
  /** Those that have arrived. */
  files = [];
  /** Gives the words for who can read a file, by its name. */
  readers = () => "";
  onremove = () => {};
  #draft;
  #largest;
  /** Those on their way, and those that did not arrive, which have a `problem`. */
  #others = [];
  #queue = Promise.resolve();
  #list = h("ul.files", { "aria-live": "polite" });

  static async open(draft, session, advice) {
    const uploads = new Uploads(draft, session.largest_file, advice);
    await uploads.#recover();
    return uploads;
  }

  constructor(draft, largest, advice) {
    this.#draft = draft;
    this.#largest = largest;
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    picker.addEventListener("change", () => {
      this.#add([...picker.files]);
      picker.value = "";
    });
    this.element = h("div.field", h("span", t("uploads")), this.#list, picker,
      button(t("uploads.add"), () => picker.click(), { kind: "drop", picture: "plus" }),
      h("small", advice));
  }

  /** A file that is dropped beside the box would otherwise take the page's place. */
  acceptDrops(signal) {
    const hasFiles = (event) => event.dataTransfer.types.includes("Files");
    addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault(), { signal });
    addEventListener("drop", (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      this.#add([...event.dataTransfer.files]);
    }, { signal });
  }

  /** Waits until the server has just the files that are listed here. Throws if it cannot. */
  async arrived() {
    for (let awaited; awaited !== this.#queue;) {
      const matched = this.#inTurn(() => this.#match());
      awaited = this.#queue;
      await matched;
    }
    const [lost] = this.#others;
    if (lost) throw new Error(t("uploads.mendFirst", { name: lost.name }));
  }

  draw() {
    fill(this.#list, [...this.files, ...this.#others].map((file) => {
      const { name, size, readable, problem } = file;
      const sending = readable === undefined && !problem;
      const facts = sending ? [t("uploads.sending")] : [readable && this.readers(name), size >= 0 && bytes(size)];
      return h("li", h("span.grow", name), h("span.faint", facts.filter(Boolean).join(" · ")),
        !sending && iconButton("close", t("uploads.remove", { name }), () => this.#remove(file)),
        Boolean(problem) && h(`p.problem.${readable ? "warning" : ""}`, problem));
    }));
  }

  /** Changes reach the server one at a time, in the order that they were made. */
  #inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  /** The server deletes an upload that nothing has used for a day. */
  async #onServer() {
    const { upload } = this.#draft.parts;
    const found = upload && await get(`uploads/${upload}`).catch((error) => {
      if (error.status !== 404) throw error;
      delete this.#draft.parts.upload;
    });
    return found?.files ?? [];
  }

  /** A reload may have cut a file off. */
  async #recover() {
    this.files = await this.#onServer();
    this.#others = (this.#draft.parts.files ?? []).filter((name) => !has(this.files, name)).map(asLost);
    this.draw();
  }

  /** The server is asked what it has, since a request that failed here may have been carried out there. */
  async #match() {
    const held = await this.#onServer();
    const unwanted = held.filter(({ name }) => !has(this.files, name));
    for (const { name } of unwanted) await remove(`uploads/${this.#draft.parts.upload}/${encodeURIComponent(name)}`);
    const lost = this.files.filter(({ name }) => !has(held, name));
    this.files = this.files.filter((file) => !lost.includes(file));
    this.#others.push(...lost.map(({ name }) => asLost(name)));
    if (unwanted.length || lost.length) this.#changed();
  }

  #add(files) {
    if (this.element.closest("[inert]")) return toast(t("uploads.tooLate"));
    const again = new Set(files.map(({ name }) => name));
    this.#others = this.#others.filter(({ name, problem }) => !(problem && again.has(name)));
    for (const file of files) {
      const entry = { name: file.name };
      this.#others.push(entry);
      this.#inTurn(() => this.#send(file, entry));
    }
    this.#changed();
  }

  async #send(file, entry) {
    try {
      if (file.size > this.#largest) throw new Error(t("uploads.tooLarge", { size: bytes(this.#largest) }));
      if (!this.#draft.parts.upload) this.#draft.change({ upload: (await post("uploads")).id });
      const added = await put(`uploads/${this.#draft.parts.upload}/${encodeURIComponent(file.name)}`, file);
      if (added.name !== file.name && has(this.files, file.name)) {
        toast(t("uploads.numbered", { name: added.name }));
      }
      this.files = [...this.files.filter(({ name }) => name !== added.name), added];
      this.#others = this.#others.filter((other) => other !== entry);
    } catch (error) {
      entry.problem = error.message;
    }
    this.#changed();
  }

  #remove(file) {
    if (this.files.includes(file)) this.onremove(file.name);
    this.files = this.files.filter((other) => other !== file);
    this.#others = this.#others.filter((other) => other !== file);
    this.#changed();
    this.element.querySelector(".drop").focus();
    return this.#inTurn(() => this.#match());
  }

  #changed() {
    this.#draft.change({ files: [...this.files, ...this.#others].map(({ name }) => name) });
    this.draw();
  }
}
