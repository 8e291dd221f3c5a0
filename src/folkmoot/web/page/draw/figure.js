// A drawing with its caption, and its numbers to read or download.

import { button, dialog, iconButton, table } from "../controls.js";
import { h, saveAs, svg } from "../dom.js";
import { asText, exact, t } from "../words/index.js";

const MOST_ROWS = 1000;
const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "opacity", "font-size", "font-weight", "font-family", "display"];
const LINE = 14;

/** `rows` gives the numbers behind `body`, with the headings first and null for what is missing. */
export function figure(kind, name, { body, rows }) {
  const title = [kind, name].filter(Boolean).join(" · ");
  const element = h("figure",
    h("figcaption", h("span.eyebrow", kind), h("b.grow", name),
      iconButton("table", t("drawn.numbers", { name: name || kind }), () => showNumbers(title, rows(), element))),
    body);
  return element;
}

function showNumbers(title, rows, drawn) {
  const shown = (cell) => (cell === null ? t("column.missing") : typeof cell === "number" ? exact(cell) : asText(cell));
  const file = title.replace(/[^\p{L}\p{N}]+/gu, "-");
  const download = (suffix, contents) => button(suffix, () => saveAs(file + suffix, contents()), { picture: "download" });
  dialog(title, [
    h("div.cluster", download(".csv", () => asCsv(rows)),
      drawn.querySelector(".drawing") && download(".svg", asPicture(title, drawn))),
    rows.length - 1 > MOST_ROWS && h("p.faint", t("drawn.first", { shown: MOST_ROWS, n: rows.length - 1 })),
    table(rows.slice(0, MOST_ROWS + 1).map((row) => row.map(shown))),
  ]);
}

function asCsv(rows) {
  function cell(value) {
    if (value === null || typeof value === "number" || typeof value === "boolean") return value ?? "";
    const text = asText(value);
    // A spreadsheet would run it as a formula.
    const inert = /^[=+@-]/.test(text.trimStart().normalize("NFKC")) || text.startsWith("\t") ? `'${text}` : text;
    return `"${inert.replaceAll('"', '""')}"`;
  }
  return `\ufeff${rows.map((row) => row.map(cell).join(",")).join("\r\n")}\r\n`;
}

/** Gives a function for the file's text. The styles are read now, while the drawing is on the page. */
function asPicture(title, drawn) {
  const drawing = drawn.querySelector(".drawing");
  const copy = drawing.cloneNode(true);
  const parts = [...copy.querySelectorAll("*")];
  drawing.querySelectorAll("*").forEach((part, n) => {
    const style = getComputedStyle(part);
    for (const key of PAINT) parts[n].setAttribute(key, style.getPropertyValue(key));
  });
  copy.querySelector(".cursor")?.remove();
  const { color, backgroundColor } = getComputedStyle(document.body);
  const notes = [[title, color], ...[...drawn.querySelectorAll(".legend li, .missing, p.faint")].map((note) =>
    [note.textContent, note.matches("li") ? getComputedStyle(note, "::before").backgroundColor.replace(/^rgba.*/, color) : color])];
  const { x, y, width, height } = drawing.viewBox.baseVal;
  const frame = { x: x - 8, y: y - 8, width: width + 16, height: height + 20 + notes.length * LINE };
  const picture = svg("svg", { viewBox: Object.values(frame).join(" "), width: 2 * frame.width },
    svg("rect", { ...frame, fill: backgroundColor }), [...copy.children],
    notes.map(([text, fill], n) =>
      svg("text", { x, y: y + height + (n + 1) * LINE, fill, "font-size": 10.5, "font-family": "sans-serif" }, text)));
  return () => new XMLSerializer().serializeToString(picture);
}
