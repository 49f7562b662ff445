/**
 * A misspelt option would otherwise do nothing, silently.
 * @param {string} where
 * @param {object} options
 * @param {string[]} known
 */
export function refuseUnknown(where, options, known) {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new TypeError(`${where} has no option "${unknown}"; it takes ${known.join(", ")}`);
  }
}
