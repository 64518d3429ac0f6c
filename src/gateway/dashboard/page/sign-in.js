// Asks for the admin key.

import { html, typedIn } from "./dom.js";
import { keyRefusal, operator, signIn } from "./session.js";
import { brand, muted, notice } from "./widgets.js";

/** @param {import("./polling.js").Polled<unknown> | null} attempt The first call with a key. */
export function signInPage(attempt) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const { key = "", operator = "" } = typedIn(event);
    signIn(key, operator);
  };
  const failure = attempt?.problem ? `${attempt.problem.message} Trying again…` : keyRefusal();
  const key = {
    name: "key",
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  };
  const name = { name: "operator", value: operator(), autocomplete: "username", maxlength: 32 };
  const form = html(
    "form",
    { class: "card", onsubmit },
    html("h1", {}, brand()),
    html("label", {}, "Admin key", html("input", key)),
    html(
      "p",
      { class: "muted" },
      ["It is the server’s ", html("code", {}, "WONDER_ADMIN_KEY"), ". "],
      "If that is not set, the server said at its start which file has the key.",
    ),
    html(
      "label",
      {},
      html("span", {}, "Your name ", muted("(optional, recorded with your actions)")),
      html("input", name),
    ),
    html(
      "button",
      { class: "primary blue" },
      attempt && !attempt.problem ? "Signing in…" : "Sign in",
    ),
    failure && html("div", { role: "alert" }, notice("red", failure)),
  );
  return html("main", { class: "sign-in", "data-key": "sign-in" }, form);
}
