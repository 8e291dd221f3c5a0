// Keeps what has been put in a form through a reload: the words, and with them whom they are for.

import { textarea } from "../controls.js";

const controlsOf = (form) => [...form.querySelectorAll("input, select, textarea")];
const isTicked = ({ type }) => type === "checkbox" || type === "radio";

export function keep(form, name) {
  const values = controlsOf(form).map((each) => (isTicked(each) ? each.checked : each.value));
  sessionStorage.setItem(`typed ${name}`, JSON.stringify(values));
}

/** Whether there was anything to put back. */
export function restore(form, name) {
  const [controls, values] = [controlsOf(form), JSON.parse(sessionStorage.getItem(`typed ${name}`))];
  if (values?.length !== controls.length) return false;
  controls.forEach((each, n) => (each[isTicked(each) ? "checked" : "value"] = values[n]));
  return true;
}

export const forget = (name) => sessionStorage.removeItem(`typed ${name}`);

/** Enter sends, and Shift with it breaks the line. */
export const sayingBox = (label, attributes = {}) => textarea("", {
  rows: 1,
  placeholder: label,
  "aria-label": label,
  onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) event.target.form.requestSubmit();
  },
  ...attributes,
});
