// Fitting words into a drawing, where nothing wraps.

export const clipped = (text, most) =>
  [...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text;

/** Roughly, in the drawings' units: a Chinese character is twice as wide as a letter. */
export const widthOf = (text) => [...text].reduce((sum, c) => sum + (c > "\u2e7f" ? 11 : 5.8), 0);
