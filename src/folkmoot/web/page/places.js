// The page's own addresses. They live in the fragment, so a reload comes back to the same place.

export function place(screen, name = "", query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  const path = [screen, encodeURIComponent(name)].filter(Boolean).join("/");
  return `#/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export function go(...where) {
  location.hash = place(...where);
}

/** Draws the present screen afresh. */
export const reopen = () => dispatchEvent(new HashChangeEvent("hashchange"));

export function here() {
  const [path, query] = location.hash.slice(2).split("?");
  const [screen, name = ""] = path.split("/");
  return { screen, name: decodeURIComponent(name), query: new URLSearchParams(query) };
}
