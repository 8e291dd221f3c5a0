// The scenarios that can be started.

import { get } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { place } from "../places.js";
import { avatar } from "../run/blocks.js";
import { language, t } from "../words/index.js";

const MOST_FACES = 6;

export async function gallery() {
  const entries = await get("scenarios");
  const shelves = h("div.stack");
  const search = h("input", {
    type: "search", placeholder: t("gallery.filter"), "aria-label": t("gallery.filter"), oninput: draw,
  });
  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const found = entries.filter(({ name, description, topic, protocol }) =>
      [name, description, topic, protocol].join(" ").toLowerCase().includes(wanted));
    const own = found.filter(({ source }) => source === "own");
    const bundled = found.filter((entry) => entry.source === "bundled" && entry.language === language);
    fill(shelves, shelf(t("gallery.own"), own), shelf(t("gallery.bundled"), bundled),
      !own.length && h("p.faint", t(wanted && !bundled.length ? "gallery.none" : "gallery.noOwn")));
  }
  draw();
  return h("div.page",
    h("header", h("div", h("h1", t("gallery.title")), h("p", t("gallery.advice"))),
      h("div.cluster", search, h("a.button.primary", { href: place("new") }, icon("plus"), t("gallery.blank")))),
    shelves);
}

const shelf = (title, entries) =>
  entries.length > 0 && [h("h2.eyebrow", title), h("div.gallery", entries.map(card))];

const card = ({ name, description, topic, protocol, seats }) =>
  h("a.card", { href: place("new", name) },
    h("span.eyebrow", name),
    h("h3", topic),
    h("p.faint", description),
    h("footer",
      h("span.faces", { title: seats.join(t("comma")) },
        seats.slice(0, MOST_FACES).map((seat, n) => h(`span.c${n}`, avatar(seat)))),
      h("span.chip", protocol.includes(":") ? "Python" : protocol)));
