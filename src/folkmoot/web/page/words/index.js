// The page's language, and numbers and dates as that language writes them.

import en from "./en.js";
import zh from "./zh.js";

const WORDS = { en, zh };
const asked = localStorage.getItem("language") ?? navigator.language;

export let language = asked.startsWith("zh") ? "zh" : "en";

export function setLanguage(next) {
  language = next;
  localStorage.setItem("language", next);
}

/** The words for `key`, with each `{name}` filled in. A `key.one` is used when `n` is 1. */
export function t(key, values = {}) {
  const words = WORDS[language];
  const text = (values.n === 1 && words[`${key}.one`]) || words[key];
  return text.replace(/\{(\w+)\}/g, (_, name) =>
    typeof values[name] === "number" ? number(values[name]) : values[name]);
}

/** For values that come from a log, which may be newer than the page. */
export const named = (family, value) => WORDS[language][`${family}.${value}`] ?? value;

const formats = new Map();

function formatted(value, options) {
  const key = language + JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat(language, options));
  return formats.get(key).format(value);
}

export const number = (value) => formatted(value, { maximumFractionDigits: 2 });
export const percent = (share) => formatted(share, { style: "percent", maximumFractionDigits: 1 });
export const exact = (value) => formatted(value, { maximumSignificantDigits: 7 });
export const bytes = (size) => (size < 1e6 ? `${number(Math.ceil(size / 1e3))} kB`
  : size < 1e9 ? `${number(Math.round(size / 1e6))} MB` : `${number(size / 1e9)} GB`);
export const brief = (value) =>
  formatted(value, { notation: "compact", maximumFractionDigits: 1 });
export const dollars = (cost) => `$${cost.toFixed(cost && cost < 0.1 ? 4 : 2)}`;

export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

export function someNames(names, most = 3) {
  const shown = names.slice(0, most).join(t("comma"));
  return names.length > most ? t("andMore", { names: shown, n: names.length - most }) : shown;
}

export function asText(value, indent = 0) {
  if (typeof value === "boolean") return t(value ? "yes" : "no");
  return typeof value === "string" ? value : JSON.stringify(value, null, indent);
}
