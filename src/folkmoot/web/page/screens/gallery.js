// The scenarios that can be started: unsaved drafts, saved ones, the user's files and our own.

import { get, remove } from "../api.js";
import { Draft } from "../compose/draft.js";
import { button, dialog, iconButton } from "../controls.js";
import { fill, h, icon } from "../dom.js";
import { place } from "../places.js";
import { avatar } from "../run/blocks.js";
import { language, moment, named, someNames, t } from "../words/index.js";

const MOST_FACES = 6;

export async function gallery() {
  let [entries, saved] = await Promise.all([get("scenarios"), get("saved")]);
  const shelves = h("div.stack");
  const search = h("input", {
    type: "search", placeholder: t("gallery.filter"), "aria-label": t("gallery.filter"), oninput: draw,
  });
  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const has = (...words) => words.join(" ").toLowerCase().includes(wanted);
    const found = entries.filter(({ name, description, topic, protocol }) =>
      has(name, description, topic, protocol, named("kind", protocol)));
    const drafts = Draft.all().filter(([where]) => where !== place(""))
      .map(([where, { name, keys, topic, scenario, time, files }]) =>
        ({ where, name: keys?.topic || topic || name || scenario || t("gallery.blank"), time, files }));
    const shown = [
      shelf(t("gallery.drafts"), drafts.filter(({ name }) => has(name)).map((draft) =>
        keptCard(draft, draft.where, () => Draft.forget(draft.where)))),
      shelf(t("gallery.saved"), saved.filter(({ name }) => has(name)).map((each) =>
        keptCard(each, place("new", "", { saved: each.id }), () => discard(each)))),
      shelf(t("gallery.own"), found.filter(({ source }) => source === "own").map(card)),
      shelf(t("gallery.bundled"), found.filter((each) => each.source === "bundled" && each.language === language).map(card)),
    ].filter(Boolean);
    fill(shelves, shown, h("p.faint", t(shown.length ? "gallery.ownFiles" : "gallery.none")));
  }
  async function discard({ id }) {
    await remove(`saved/${id}`);
    saved = saved.filter((each) => each.id !== id);
  }
  function keptCard({ name, time, files = [] }, href, drop) {
    function offerToDelete() {
      const box = dialog(t("gallery.delete", { name }), h("div.cluster", button(t("gallery.deleteIt"), async () => {
        await drop();
        box.close();
        draw();
      }, { kind: "primary" })));
    }
    return h("div.kept",
      h("a.card", { href }, h("h3", name), h("p.faint", [moment(time), someNames(files)].filter(Boolean).join(" · "))),
      iconButton("close", t("gallery.delete", { name }), offerToDelete));
  }
  draw();
  return [
    h("header", h("div", h("h2", t("gallery.title")), h("p", t("gallery.advice"))),
      h("div.cluster", search, h("a.button", { href: place("new") }, icon("plus"), t("gallery.blank")))),
    shelves,
  ];
}

const shelf = (title, cards) => cards.length > 0 && [h("h3.eyebrow", title), h("div.gallery", cards)];

const card = ({ name, description, topic, protocol, seats }) =>
  h("a.card", { href: place("new", name) },
    h("span.eyebrow", name),
    h("h3", topic),
    h("p.faint", description),
    h("footer",
      h("span.faces", { title: seats.join(t("comma")) },
        seats.slice(0, MOST_FACES).map((seat, n) => h(`span.c${n}`, avatar(seat)))),
      h("span.chip", protocol.includes(":") ? "Python" : named("kind", protocol))));
