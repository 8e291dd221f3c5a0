// Requests to the server. The token travels in a cookie that no script can read.

import { t } from "./words/index.js";

const player = new URLSearchParams(location.search).get("player");

export function address(path, query = {}) {
  const given = Object.entries({ ...query, player }).filter(([, value]) => (value ?? "") !== "");
  return `/api/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export const runPath = (run, ...rest) => ["runs", encodeURIComponent(run), ...rest].join("/");

/** A failure has the server's `status`, or none if the server was not reached. */
async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error(t("error.unreachable"));
  });
  const body = await response.json().catch(() => null);
  if (response.ok) return body;
  const { status } = response;
  const message = status === 401 ? t("error.locked.advice") : body?.error?.message;
  throw Object.assign(new Error(message ?? t("error.status", { status })), { status, code: body?.error?.code });
}

export const get = (path, query) => request(address(path, query));
export const put = (path, file) => request(address(path), { method: "PUT", body: file });
export const remove = (path) => request(address(path), { method: "DELETE" });

export const post = (path, body = {}) =>
  request(address(path), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
