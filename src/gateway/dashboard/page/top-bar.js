// The bar above every view: the views, the player look-up and the service's health in a word.

import { html, typedIn } from "./dom.js";
import { counted } from "./format.js";
import { addressOf } from "./place.js";
import { signOut } from "./session.js";
import { themeButton } from "./theme.js";
import { badge, brand } from "./widgets.js";

/**
 * @param {{id: string, title: string}[]} views
 * @param {string} shown
 * @param {import("./health.js").Alert[]} alerts The gravest comes first.
 */
export function topBar(views, shown, alerts) {
  const links = views.map(({ id, title }) =>
    html("a", { href: addressOf({ view: id }), "aria-current": id === shown && "page" }, title),
  );
  const bar = html(
    "div",
    {},
    brand(),
    html("nav", { "aria-label": "Views" }, links),
    lookUpForm(),
    alerts.length > 0
      ? badge(alerts[0].tone, counted(alerts.length, "alert"))
      : badge("green", "Live"),
    themeButton(),
    html("button", { class: "quiet", onclick: () => signOut() }, "Sign out"),
  );
  return html("header", { class: "top-bar" }, bar);
}

function lookUpForm() {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = addressOf({ view: "players", player: typedIn(event).player });
  };
  const input = html("input", {
    id: "look-up",
    name: "player",
    type: "search",
    placeholder: "Look up a player ( / )",
    "aria-label": "Look up a player",
    autocapitalize: "off",
    autocomplete: "off",
    spellcheck: "false",
  });
  return html("form", { role: "search", onsubmit }, input);
}

addEventListener("keydown", (event) => {
  const input = document.getElementById("look-up");
  const isTyping = event.target instanceof HTMLInputElement;
  if (event.key === "/" && !isTyping && input instanceof HTMLInputElement) {
    event.preventDefault();
    input.focus();
    input.select();
  }
});
