// The one place where HTML is parsed: what the server has rendered and made safe.

import { h } from "../dom.js";
import { named } from "../words/index.js";

const LABELS = /\[\s*(?:[^[\],;、/\n]{1,100}\/)?S\d+(?:\s*[,;、]\s*(?:[^[\],;、/\n]{1,100}\/)?S\d+)*\s*\]/g;

export const fromServer = (element, html) => Object.assign(element, { innerHTML: html });

export function prose(html, text) {
  if (typeof html !== "string") return h("div.prose.plain", text);
  const body = fromServer(h("div.prose"), html);
  for (const link of body.querySelectorAll("a")) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  }
  return body;
}

/** Turns each `[S1]` in `body` into a button. The nth use of a label is its nth citation. */
export function linkCitations(body, citations, open) {
  const unused = new Set(citations.keys());
  const marker = (written) => {
    const bare = (source) => source.split("/").at(-1);
    const index = [...unused].find((n) => bare(citations[n].source) === bare(written));
    if (index === undefined) return `[${written}]`;
    unused.delete(index);
    const { source, status } = citations[index];
    const title = `${source}: ${named("citation", status)}`;
    return h(`button.cite.${status}`, { type: "button", title, onclick: open(index) }, source);
  };
  for (const node of textsOutsideCode(body)) {
    const labels = node.data.match(LABELS) ?? [];
    const parts = node.data.split(LABELS).flatMap((between, n) =>
      [between, ...(labels[n]?.slice(1, -1).split(/[,;、]/).map((each) => marker(each.trim())) ?? [])]);
    if (labels.length) node.replaceWith(...parts);
  }
}

function textsOutsideCode(body) {
  const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  return texts.filter((node) => !node.parentElement.closest("code, a"));
}
