// The frame around every screen: who is asking, the masthead, and which screen to show.

import { get } from "./api.js";
import { button, empty, iconButton, ignoreSecondClicks, loading } from "./controls.js";
import { fill, h } from "./dom.js";
import { here, place } from "./places.js";
import { benches } from "./screens/benches.js";
import { compare } from "./screens/compare.js";
import { compose } from "./screens/compose.js";
import { runs } from "./screens/runs.js";
import { start } from "./screens/start.js";
import { watch } from "./screens/watch.js";
import { language, setLanguage, t } from "./words/index.js";

/** A screen is an async function of `{name, query, session, signal}` that gives its element. */
const SCREENS = new Map(Object.entries({ "": start, new: compose, runs, run: watch, compare, benches }));
const SECTIONS = [["", "nav.start", "new"], ["runs", "nav.runs", "run", "compare"], ["benches", "nav.benches"]];

const root = document.documentElement;
const main = document.getElementById("screen");
let session = null;
let leaving = new AbortController();

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  document.querySelector("dialog")?.close();
  fill(document.getElementById("toast"));
  root.lang = language;
  fill(main, loading());
  const screen = await open(signal).catch(failure);
  if (signal.aborted) return;
  fill(main, screen);
  drawMasthead();
  const title = main.querySelector("h1")?.textContent.slice(0, 60);
  document.title = title ? `${title} · Folkmoot` : "Folkmoot";
}

async function open(signal) {
  if (!session) {
    session = await get("session");
    drawMasthead();
  }
  const { screen, name, query } = here();
  if (session.role === "player") return watch({ name: session.run, query, session, signal });
  return (SCREENS.get(screen) ?? start)({ name, query, session, signal });
}

function failure(error) {
  if (error.status === 401) return empty(t("error.locked"), error.message);
  const onward = error.status === 404
    ? h("a.button", { href: place("runs") }, t("nav.runs"))
    : button(t("error.retry"), show);
  return empty(t("error.title"), error.message, onward);
}

function drawMasthead() {
  const { screen } = here();
  const sections = session?.role === "owner" ? SECTIONS : [];
  fill(document.getElementById("masthead"),
    h("a.brand", { href: place(""), "aria-label": "Folkmoot" },
      h("img", { src: "/page/mark.svg", alt: "", width: 22, height: 22 }), h("span", "Folkmoot")),
    h("nav", sections.map(([name, words, ...within]) =>
      h("a", { href: place(name), "aria-current": [name, ...within].includes(screen) && "page" },
        t(words)))),
    h("button.quiet", { id: "language", onclick: switchLanguage }, t("otherLanguage")),
    iconButton("theme", t("theme"), switchTheme));
}

/** A control that is on the next screen too keeps the focus. Otherwise the screen gets it. */
async function showKeepingFocus() {
  const { id } = document.activeElement;
  await show();
  ((id && document.getElementById(id)) || main).focus();
}

function switchLanguage() {
  setLanguage(language === "en" ? "zh" : "en");
  return showKeepingFocus();
}

/** Switching back to the system's own theme follows the system again. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === other ? "" : other;
  localStorage.setItem("theme", root.dataset.theme);
}

root.dataset.theme = localStorage.getItem("theme") ?? "";
ignoreSecondClicks();
addEventListener("hashchange", showKeepingFocus);
show();
