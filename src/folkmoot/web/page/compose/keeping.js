// Saving a draft on the server, and downloading it.

import { fetchFile, post, put } from "../api.js";
import { button, dialog, field, guarded, toast } from "../controls.js";
import { h, saveAs } from "../dom.js";
import { place } from "../places.js";
import { t } from "../words/index.js";
import { Draft } from "./draft.js";

const LONGEST_NAME = 60;

async function whole(draft, uploads) {
  await uploads.arrived();
  return { ...draft.request, text: await draft.text() };
}

const nameOf = ({ parts }) => parts.name ?? [...(parts.keys?.topic ?? parts.topic ?? "")].slice(0, LONGEST_NAME).join("");

export function offerToSave(draft, uploads, onsaved) {
  const name = h("input", { value: nameOf(draft), required: true, pattern: ".*\\S.*", maxlength: 200, autofocus: true });
  async function save(id) {
    if (!name.reportValidity()) return;
    const body = { name: name.value.trim(), draft: await whole(draft, uploads) };
    const saved = await (id ? put(`saved/${id}`, body) : post("saved", body));
    Draft.forget(draft.place);
    draft.place = place("new", "", { saved: saved.id });
    Object.assign(draft.parts, { saved: saved.id, name: saved.name, time: undefined });
    history.replaceState(null, "", draft.place);
    box.close();
    toast(t("compose.saved"));
    onsaved();
  }
  const box = dialog(t("compose.save"), h("form.stack", { onsubmit: guarded(() => save(draft.parts.saved)) },
    field(t("compose.saveName"), name, t("compose.save.advice")),
    h("div.cluster", h("button.primary", t("compose.save")),
      draft.parts.saved && button(t("compose.saveCopy"), () => save(null)))));
}

export async function download(draft, uploads) {
  const file = await fetchFile("downloads", { body: await whole(draft, uploads) });
  saveAs(file.type === "application/zip" ? "scenario.zip" : "scenario.yaml", file);
}
