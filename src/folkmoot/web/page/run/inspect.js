// What can be done with one message: open a citation or its prompt, link to it, or fork from it.

import { get, post, runPath } from "../api.js";
import { copied, dialog, field, guarded, textarea, toast } from "../controls.js";
import { h } from "../dom.js";
import { go, place } from "../places.js";
import { named, number, t } from "../words/index.js";

/** What a transcript may offer. A player is given citations and links alone. */
export function inspector(run, { as = null, owner }) {
  const citation = async ({ seq, block }, index) =>
    showCitation((await get(runPath(run, "citations", seq), { as }))[index], block.citations[index].source);
  async function link({ seq }) {
    const href = new URL(place("run", run, { as, at: seq }), location.href).href;
    if (await copied(href)) return toast(t("link.copied"));
    const shown = h("input", { readonly: true, value: href });
    dialog(t("link"), field(t("invite.link"), shown, t("invite.copyIt")));
    shown.select();
  }
  if (!owner) return { citation, link };
  return {
    citation,
    link,
    prompt: async ({ seq }) => showPrompts(await get(runPath(run, "prompts", seq))),
    fork: (message) => offerFork(run, as, message),
  };
}

function showCitation({ citation: { status, quote }, passage, parts }, label) {
  const where = [label, passage?.source, passage?.location].filter(Boolean).join(" · ");
  const box = dialog(where, [
    h("p.faint", h(`span.chip.${status}`, named("citation", status)), " ", named("cited", status)),
    status === "misquoted" && h("p", h("q", quote)),
    passage && h("blockquote.passage", parts ? [parts[0], h("mark", parts[1]), parts[2]] : passage.text),
  ]);
  box.querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

function showPrompts(exchanges) {
  const last = exchanges.length - 1;
  dialog(t("prompt.title"), exchanges.map(({ call, prompt, tools }, n) => {
    const { input_tokens: read, output_tokens: written } = call.usage;
    const facts = [
      call.model,
      call.purpose,
      read !== null && t("prompt.tokens", { read, written: written ?? "?" }),
      `${number(call.seconds)} s`,
      ...Object.entries(call.settings).map(([name, value]) => `${name} ${JSON.stringify(value)}`),
    ];
    return h("details.exchange", { open: n === last },
      h("summary", h("b", t("prompt.call", { n: n + 1 })), " ",
        h("span.faint", facts.filter(Boolean).join(" · "))),
      prompt.map(({ role, content, calls, images }) => turn(named("role", role), content, calls, images)),
      tools.length > 0 && turn(t("prompt.tools"), tools.map((each) => JSON.stringify(each)).join("\n")),
      call.schema && turn(t("prompt.schema"), JSON.stringify(call.schema, null, 2)),
      Boolean(call.reasoning) && turn(t("prompt.reasoning"), call.reasoning),
      turn(t("prompt.reply"), call.text, call.calls));
  }), "wide");
}

function turn(role, content, calls = [], images = 0) {
  const lines = [
    content,
    ...calls.map((call) => `${call.name}(${call.arguments})`),
    images && t("prompt.images", { n: images }),
  ];
  return h("div.turn", h("span.eyebrow", role), h("pre", lines.filter(Boolean).join("\n")));
}

function offerFork(run, as, { seq, speaker, content, data, origin }) {
  // An action or a typed answer is more than its words, and the protocol's own are worked out.
  const rewordable = data === null && origin !== "protocol";
  const words = textarea(content, { rows: 5, required: true, autofocus: true });
  const added = textarea("");
  const onsubmit = guarded(async () => {
    const fork = await post(runPath(run, "forks"), {
      at: seq,
      content: words.value === content ? null : words.value,
      say: added.value.trim() ? { content: added.value } : null,
    });
    go("compare", fork.run, { as });
  });
  dialog(t("fork.open"), h("form.stack", { onsubmit },
    h("p.faint", t("fork.advice")),
    rewordable && field(t("fork.words", { seat: speaker }), words, t("fork.marked")),
    field(t("fork.say"), added),
    h("div.cluster", h("button.primary", t("fork.go")))));
}
