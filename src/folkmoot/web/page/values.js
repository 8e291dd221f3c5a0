// Telling apart the shapes of JSON values.

export const isTable = (value) => value?.constructor === Object;
export const asList = (value) => [value ?? []].flat();
