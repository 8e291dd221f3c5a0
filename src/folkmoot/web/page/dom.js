// Building elements. A string child always becomes a text node, so nothing here can parse HTML.

/** `h("a.button", {href, onclick}, child, ...)`. Null, undefined and false are left out. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElement(tag), classes, rest);
}

export function svg(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

function dress(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (!present(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

const present = (value) => value !== null && value !== undefined && value !== false;

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

const ICONS = {
  pause: "M8 5v14M16 5v14",
  play: "M7 4.5v15l12-7.5z",
  step: "M5 5v14l10-7zM19 5v14",
  stop: "M6 6h12v12H6z",
  fork: "M7 3v18M17 3v5c0 5-10 3-10 8",
  prompt: "M5 7l5 5-5 5M13 17h6",
  close: "M6 6l12 12M18 6L6 18",
  down: "M12 5v14M6 13l6 6 6-6",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  link: "M10 14l4-4M8 11l-2 2a3.5 3.5 0 005 5l2-2M16 13l2-2a3.5 3.5 0 00-5-5l-2 2",
  theme: "M20 14A8 8 0 1110 4a6.5 6.5 0 0010 10z",
  tool: "M14 4a5 5 0 00-4 7l-6 6 3 3 6-6a5 5 0 007-4l-3 1-4-4z",
  plus: "M12 5v14M5 12h14",
  find: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L20 20",
  again: "M19 12a7 7 0 11-2.2-5.1M19 4v4h-4",
  person: "M12 4a4 4 0 100 8 4 4 0 000-8zM5 20a7 6 0 0114 0",
  table: "M4 5h16v14H4zM4 10h16M10 5v14",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: ICONS[name] }));

/** Has the browser save a file. */
export function saveAs(name, contents) {
  const href = URL.createObjectURL(contents instanceof Blob ? contents : new Blob([contents]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** Calls `draw` at most once a frame, and no sooner than `gap` milliseconds after the last time. */
export function paced(draw, gap = 0) {
  let due = false;
  let last = -Infinity;
  const run = () => {
    due = false;
    last = performance.now();
    draw();
  };
  return () => {
    if (due) return;
    due = true;
    const wait = last + gap - performance.now();
    if (wait > 0) setTimeout(() => requestAnimationFrame(run), wait);
    else requestAnimationFrame(run);
  };
}

/** Calls `work` once the calls have stopped for a moment, as when someone stops typing. */
export function settled(work, wait = 300) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, wait);
  };
}
