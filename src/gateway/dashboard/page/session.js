// Who is signed in. The key is kept for this tab alone, and is gone when the tab closes.

/** Why the last key was given up, if the server refused it. */
let refusal = "";

export function adminKey() {
  return sessionStorage.getItem("wonder.key");
}

/** The name that actions are recorded under, if the operator gave one. */
export function operator() {
  return localStorage.getItem("wonder.operator") ?? "";
}

export function keyRefusal() {
  return refusal;
}

/**
 * @param {string} key
 * @param {string} [name]
 */
export function signIn(key, name = operator()) {
  // A header cannot carry anything else, and `fetch` would fail as if the server were gone.
  if (!/^[ -~]+$/.test(key)) return signOut("That is not the admin key.");
  sessionStorage.setItem("wonder.key", key);
  localStorage.setItem("wonder.operator", name);
  refusal = "";
  dispatchEvent(new Event("sessionchange"));
}

/** @param {string} [reason] */
export function signOut(reason = "") {
  sessionStorage.removeItem("wonder.key");
  refusal = reason;
  dispatchEvent(new Event("sessionchange"));
}
