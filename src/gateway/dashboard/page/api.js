// Calls the gateway with the admin key.

import { adminKey, signOut } from "./session.js";

/** The gateway itself gives up after 10 seconds, and says why. */
const TIME_LIMIT_MILLIS = 12_000;

/** A call that failed. */
export class Problem extends Error {
  /**
   * @param {string} detail
   * @param {number | null} status The HTTP status, or null if the gateway did not answer.
   * @param {string} [code]
   */
  constructor(detail, status, code) {
    super(detail);
    this.status = status;
    this.code = code;
  }

  /** @param {unknown} error */
  static from(error) {
    return error instanceof Problem ? error : new Problem("The server did not answer.", null);
  }
}

/**
 * A template for an address in which each value is escaped. A query's null values are left out.
 * @param {TemplateStringsArray} texts
 * @param {(string | Record<string, string | number | boolean | null>)[]} values
 */
export function path(texts, ...values) {
  const escaped = values.map((value) => {
    if (typeof value === "string") return encodeURIComponent(value);
    const given = Object.entries(value).filter(([, it]) => it !== null);
    return new URLSearchParams(given.map(([name, it]) => [name, String(it)]));
  });
  return String.raw(texts, ...escaped);
}

/**
 * @template T
 * @param {string} address
 * @param {object} [body] With one the call is a PUT, and otherwise a GET.
 * @returns {Promise<T>}
 */
export async function call(address, body) {
  // A browser takes these two for steps in the path, however they are escaped.
  if (/\/\.\.?(\/|\?|$)/.test(address)) {
    throw new Problem("A browser cannot ask for the ids . and .., so use the shell.", 400);
  }
  const key = adminKey();
  const response = await fetch(address, {
    method: body ? "PUT" : "GET",
    headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(TIME_LIMIT_MILLIS),
  });
  if (response.ok) return response.json();
  if (key === adminKey() && response.status === 401) signOut("That is not the admin key.");
  if (key === adminKey() && response.status === 403) {
    signOut("That key is for a game or a player. The dashboard needs the admin key.");
  }
  // Anything but a problem document comes from a proxy, and counts as no answer.
  const { detail, code } = /** @type {{detail?: string, code?: string}} */ (await response.json());
  throw new Problem(detail ?? response.statusText, response.status, code);
}
