// All that the reader has chosen is in the address, as `#/view?name=value`, so Back and reload just work.

export function route() {
  const [, view = "", query = ""] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view || "change", chosen: new URLSearchParams(query) };
}

/** @typedef {Record<string, string | number | string[] | null | undefined>} Values */

/**
 * @param {Values} values An empty one is taken out.
 * @param {URLSearchParams} [start]
 */
export function query(values, start) {
  const result = new URLSearchParams(start);
  for (const [name, value] of Object.entries(values)) {
    result.delete(name);
    for (const one of [value].flat()) if (one != null && one !== "") result.append(name, String(one));
  }
  return String(result);
}

/**
 * The address of another view.
 * @param {string} view
 * @param {Values} [values]
 */
export const to = (view, values = {}) => `#/${view}?${query(values)}`.replace(/\?$/, "");

/**
 * The present address with some choices changed.
 * @param {Values} values
 */
export function amended(values) {
  const { view, chosen } = route();
  return `#/${view}?${query(values, chosen)}`.replace(/\?$/, "");
}
