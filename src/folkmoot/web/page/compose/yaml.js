// Writes plain data as YAML, so that changes made in the form carry over to the editor.

const PLAIN = /^\p{L}[\p{L}\p{N} .,;'?!()/_，。？！、：-]*(?<! )$/u;
const RESERVED = /^(true|false|null)$/i;

const isBlock = (value) => typeof value === "object" && value !== null && Object.keys(value).length > 0;

/** JSON is YAML, so whatever is not plainly safe is written as JSON. */
const scalar = (value) =>
  typeof value === "string" && PLAIN.test(value) && !RESERVED.test(value) ? value : JSON.stringify(value);

function lines(value) {
  if (!isBlock(value)) return [scalar(value)];
  if (Array.isArray(value)) {
    return value.flatMap((item) => lines(item).map((line, n) => (n ? "  " : "- ") + line));
  }
  return Object.entries(value).flatMap(([key, inner]) => (isBlock(inner)
    ? [`${scalar(key)}:`, ...lines(inner).map((line) => `  ${line}`)]
    : [`${scalar(key)}: ${scalar(inner)}`]));
}

export const asYaml = (data) => `${lines(data).join("\n")}\n`;
