// Keeps fresh whatever the page shows. An address is polled for as long as each drawing asks for it.

import { call, Problem } from "./api.js";

/**
 * The last answer and its time, which a failure leaves in place. All are null until a call ends.
 * @template T
 * @typedef {{value: T | null, at: number | null, problem: Problem | null}} Polled
 */
/** @typedef {{polled: Polled<unknown>, refresh: () => void, stop: () => void}} Poll */

/** @type {Map<string, Poll>} */
const polls = new Map();
/** @type {Set<string>} */
const asked = new Set();

/**
 * @template T
 * @param {string} address
 * @param {number} everySeconds
 * @param {(last: T | null) => Promise<T>} [load] Replaces the plain GET.
 * @returns {Polled<T>}
 */
export function poll(address, everySeconds, load = () => call(address)) {
  const running = polls.get(address) ?? start(everySeconds, load);
  polls.set(address, running);
  asked.add(address);
  return /** @type {Polled<T>} */ (running.polled);
}

/** Stops what has not been asked for since the last call, and forgets its answers. */
export function stopUnusedPolls() {
  for (const [address, running] of polls) {
    if (asked.has(address)) continue;
    running.stop();
    polls.delete(address);
  }
  asked.clear();
}

export function refreshAll() {
  polls.forEach((running) => running.refresh());
}

/**
 * @template T
 * @param {number} everySeconds
 * @param {(last: T | null) => Promise<T>} load
 * @returns {Poll}
 */
function start(everySeconds, load) {
  /** @type {Polled<T>} */
  const polled = { value: null, at: null, problem: null };
  let timer = 0;
  // Only the latest call counts, so that a slow answer cannot replace a newer one.
  let latest = 0;
  const stop = () => {
    clearTimeout(timer);
    latest += 1;
  };
  const refresh = async () => {
    stop();
    if (document.hidden) return;
    const own = latest;
    const change = await load(polled.value).then(
      (value) => ({ value, at: Date.now(), problem: null }),
      (error) => ({ problem: Problem.from(error) }),
    );
    if (own !== latest) return;
    Object.assign(polled, change);
    timer = setTimeout(refresh, everySeconds * 1000);
    dispatchEvent(new Event("polled"));
  };
  refresh();
  return { polled, refresh, stop };
}

// A tab that nobody looks at asks nothing of the server.
document.addEventListener("visibilitychange", refreshAll);
