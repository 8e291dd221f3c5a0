// Dialogs that take a run elsewhere: exports, and links for players.

import { address, post, remove, runPath } from "../api.js";
import { button, dialog, field, select } from "../controls.js";
import { fill, h } from "../dom.js";
import { named, t } from "../words/index.js";

const FORMATS = ["html", "md", "jsonl", "csv"];
const MOST_LISTED = 2000;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** People come first. A list of every seat in a great crowd would freeze the page. */
export const seatChoices = ({ people, agents }) =>
  [...new Set([...people, ...agents.slice(0, MOST_LISTED)])].map((seat) => [seat, seat]);

export function offerExport(run, as) {
  dialog(t("export"), h("div.choices", FORMATS.map((format) =>
    h("a.card", { href: address(runPath(run, "export"), { format, as }), download: `${run}.${format}` },
      h("b", `.${format}`), h("span.faint", named("export", format))))));
}

export function offerInvitation(summary, chosen) {
  const path = runPath(summary.run, "players");
  const outcome = h("div.stack", { role: "status" });
  const seat = select(seatChoices(summary), chosen, { onchange: () => fill(outcome) });
  async function copy() {
    // Behind a proxy, the browser knows the address better than the server does.
    const { token } = await post(path, { seat: seat.value });
    const value = `${location.origin}/?token=${token}`;
    const shown = h("input", { readonly: true, value });
    // There is no clipboard on plain HTTP away from this computer, and it may be refused.
    const copied = await navigator.clipboard?.writeText(value).then(() => true, () => false);
    fill(outcome, field(t("invite.link"), shown, t(copied ? "invite.copied" : "invite.copyIt")));
    shown.select();
  }
  async function revoke() {
    await remove(path);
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
