// Documents for the seats to search.

import { get, post, put } from "../api.js";
import { button, toast } from "../controls.js";
import { fill, h } from "../dom.js";
import { number, t } from "../words/index.js";

/** `id` is the folder so far, if any. `onchange` is given the folder whenever its files change. */
export function uploads(id, onchange) {
  const list = h("ul.files", { "aria-live": "polite" });
  const draw = async () => fill(list, (await get(`uploads/${id}`)).files.map(({ name, size }) =>
    h("li", h("span", name), h("span.faint", `${number(Math.ceil(size / 1000))} kB`))));
  async function send(files) {
    const busy = list.appendChild(h("li.faint", t("uploads.sending")));
    try {
      id ??= (await post("uploads")).id;
      for (const file of files) {
        await put(`uploads/${id}/${encodeURIComponent(file.name)}`, file)
          .then(() => onchange(id), (error) => toast(error.message));
      }
      await draw();
    } catch (error) {
      toast(error.message);
    }
    busy.remove();
    picker.value = "";
  }
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => send([...picker.files]) });
  function ondrop(event) {
    event.preventDefault();
    send([...event.dataTransfer.files]);
  }
  if (id) draw().catch((error) => toast(error.message));
  return h("div.field", { ondragover: (event) => event.preventDefault(), ondrop },
    h("span", t("uploads")), list, picker,
    button(t("uploads.add"), () => picker.click(), { kind: "drop", picture: "plus" }),
    h("small", t("uploads.advice")));
}
