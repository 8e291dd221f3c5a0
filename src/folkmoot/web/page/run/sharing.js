// Dialogs that take a run elsewhere: exports, forks, and links for players.

import { address, post, remove, runPath } from "../api.js";
import { button, copied, dialog, field, select } from "../controls.js";
import { fill, h } from "../dom.js";
import { place } from "../places.js";
import { named, t } from "../words/index.js";
import { statusChip } from "./blocks.js";
import { memoLinks } from "./memo.js";

const FORMATS = ["html", "md", "jsonl", "csv"];
const MOST_LISTED = 2000;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** People come first. A list of every seat in a great crowd would freeze the page. */
export const seatChoices = ({ people, agents }) =>
  [...new Set([...people, ...agents.slice(0, MOST_LISTED)])].map((seat) => [seat, seat]);

/** `measured` and `memo` say whether the run has those to give. */
export function offerExport(run, as, { measured, memo }) {
  const formats = [...FORMATS, ...(measured ? ["measures"] : [])];
  dialog(t("export"), [
    h("div.choices", formats.map((format) =>
      h("a.card", { href: address(runPath(run, "export"), { format, as }), download: "" },
        h("b", format === "measures" ? t("export.measuresTitle") : `.${format}`), h("span.faint", named("export", format))))),
    memo && [h("h3.eyebrow", t("memo")), h("div.cluster", memoLinks(run))],
  ]);
}

export function showForks(forks, as) {
  dialog(t("forks", { n: forks.length }), h("ul.list", forks.map(({ run, status, messages }) =>
    h("li", h("a.run", { href: place("compare", run, { as }) },
      h("span", `${run} · ${t("runs.messages", { n: messages })}`), statusChip(status))))));
}

export function offerInvitation(feed, chosen) {
  const { summary } = feed;
  const path = runPath(summary.run, "players");
  const outcome = h("div.stack", { role: "status" });
  const seat = select(seatChoices(summary), chosen, { onchange: () => fill(outcome) });
  async function copy() {
    // Behind a proxy, the browser knows the address better than the server does.
    const { token } = await post(path, { seat: seat.value });
    feed.invited.add(seat.value);
    feed.onchange();
    const value = `${location.origin}/?token=${token}`;
    const shown = h("input", { readonly: true, value });
    fill(outcome, field(t("invite.link"), shown, t(await copied(value) ? "invite.copied" : "invite.copyIt")));
    shown.select();
  }
  async function revoke() {
    await remove(path);
    feed.invited.clear();
    feed.onchange();
    fill(outcome, h("p.faint", t("invite.revoked")));
  }
  dialog(t("invite.title"), [
    h("p.faint", t("invite.advice")),
    LOOPBACK.test(location.hostname) && h("p.faint", t("invite.loopback")),
    field(t("seat"), seat),
    h("div.cluster",
      button(t("invite.copy"), copy, { kind: "primary", picture: "link" }),
      button(t("invite.revoke"), revoke, { kind: "quiet" })),
    outcome,
  ]);
}
