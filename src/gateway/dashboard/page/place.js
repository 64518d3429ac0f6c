// What the page shows is in the address's fragment, so that it can be bookmarked and sent on.

/**
 * @typedef {object} Place
 * @property {string} [view]
 * @property {string} [span]
 * @property {string} [queue]
 * @property {string} [role] The role whose leaderboard is shown.
 * @property {string} [skip] How many players come before the leaderboard's page.
 * @property {string} [channel]
 * @property {string} [pool]
 * @property {string} [player]
 */

/** @returns {Place} */
export function here() {
  const entries = [...new URLSearchParams(location.hash.slice(1))];
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/**
 * The address of a place. It keeps the span that the operator has chosen.
 * @param {Place} place
 */
export function addressOf(place) {
  const entries = Object.entries({ span: here().span, ...place });
  const given = entries.flatMap(([name, value]) => (value ? [[name, value]] : []));
  return `#${new URLSearchParams(given)}`;
}

/** Takes a key out of the address, so that it is not bookmarked or sent on by mistake. */
export function takeKeyFromAddress() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const key = fragment.get("key");
  if (key !== null) {
    fragment.delete("key");
    history.replaceState(null, "", `#${fragment}`);
  }
  return key;
}
