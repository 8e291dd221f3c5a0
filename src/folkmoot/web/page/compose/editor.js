// A plain text box with line numbers, which marks the lines that have errors.

import { textarea } from "../controls.js";
import { fill, h } from "../dom.js";
import { t } from "../words/index.js";

/** Gives `{element, mark(errors), goTo(line)}`. Tab is left alone, so that it moves the focus. */
export function editor(text, onchange) {
  // An unseen copy of the text lies under the box, wraps as it does, and carries the marks.
  const backing = h("div.backing", { "aria-hidden": "true" });
  const box = textarea(text, {
    "aria-label": t("compose.yaml"),
    spellcheck: "false",
    autocapitalize: "off",
    oninput() {
      mark([]);
      onchange(box.value);
    },
  });
  function mark(errors) {
    const wrong = new Set(errors.map(({ line }) => line));
    box.ariaInvalid = String(errors.length > 0);
    fill(backing, box.value.split("\n").map((line, n) =>
      h(`div.${wrong.has(n + 1) ? "wrong" : ""}`, { "data-line": n + 1 }, line || " ")));
  }
  function goTo(line) {
    const lines = box.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
    box.focus({ preventScroll: true });
    box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    backing.children[line - 1]?.scrollIntoView({ block: "center" });
  }
  mark([]);
  return { element: h("div.editor", backing, box), mark, goTo };
}
