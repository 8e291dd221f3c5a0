// Requests to the server. The token travels in a cookie that no script can read.

import { language, t } from "./words/index.js";

const player = new URLSearchParams(location.search).get("player");

export function address(path, query = {}) {
  // The engine's words are Chinese if either the page or the run is.
  const given = Object.entries({ ...query, player, language: language === "zh" ? language : "" })
    .filter(([, value]) => (value ?? "") !== "");
  return `/api/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export const runPath = (run, ...rest) => ["runs", encodeURIComponent(run), ...rest].join("/");

/** A failure has the server's `status`, or none if the server was not reached. */
async function respond(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error(t("error.unreachable"));
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  const { status } = response;
  const message = status === 401 ? t("error.locked.advice") : body?.error?.message;
  throw Object.assign(new Error(message ?? t("error.status", { status })), { status, code: body?.error?.code });
}

async function request(url, options) {
  const response = await respond(url, options);
  return response.status === 204 ? null : response.json();
}

const sending = (method, body) =>
  ({ method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const get = (path, query) => request(address(path, query));
export const post = (path, body = {}) => request(address(path), sending("POST", body));
export const put = (path, body) =>
  request(address(path), body instanceof Blob ? { method: "PUT", body } : sending("PUT", body));
export const remove = (path) => request(address(path), { method: "DELETE" });

/** For an answer that is not JSON. With a `body`, the request is a POST. */
export const fetchFile = async (path, { query, body }) =>
  (await respond(address(path, query), body && sending("POST", body))).blob();

/** A request that is sent again with the same key counts once. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
