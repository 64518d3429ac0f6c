// The dialog that every action passes through. It says what will happen, and for an action that
// destroys, it has the server list what would go before the button does it.

import { call, path, Problem } from "./api.js";
import { byId, html, patch, typedIn } from "./dom.js";
import { quoted } from "./format.js";
import { refreshAll } from "./polling.js";
import { operator } from "./session.js";
import { muted, notice } from "./widgets.js";

/** @import { ActionReport } from "./types.js" */
/** @typedef {{name: string, label: string, example?: string, isOptional?: boolean}} Field */
/**
 * @typedef {object} Action
 * @property {string} label The text of the buttons that open the dialog and that act.
 * @property {string} title
 * @property {string} effect
 * @property {{kind: string} & Partial<Record<string, string>>} body What is typed in the fields is added.
 * @property {Field[]} [fields]
 * @property {boolean} [destroys]
 * @property {boolean} [hasDryRun]
 */

const TOAST_MILLIS = 6000;
const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
let toastTimer = 0;
/**
 * The one that the dialog belongs to. An earlier one's late answer must not draw over it.
 * @type {Confirmation | null}
 */
let current = null;

/** @param {Action} action */
export function actionButton(action) {
  const onclick = () => new Confirmation(action).open();
  return html(
    "button",
    { type: "button", class: action.destroys && "red", title: action.title, onclick },
    action.label,
  );
}

export function closeConfirmation() {
  dialog.close();
}

class Confirmation {
  /** It is kept until an answer comes, so that trying again cannot act twice. */
  #id = randomUuid();
  /** @type {Partial<Record<string, string>>} */
  #typed = {};
  /** @type {ActionReport | null} */
  #dryRun = null;
  #failure = "";
  #isBusy = false;
  /** Whether a try went unanswered, and so may wait in the database. */
  #isPending = false;

  /** @param {Action} action */
  constructor(action) {
    this.action = action;
  }

  open() {
    current = this;
    dialog.replaceChildren();
    this.#draw();
    dialog.showModal();
    if (this.#needsDryRun() && !this.action.fields) this.#send();
  }

  #needsDryRun() {
    return Boolean(this.action.hasDryRun) && !this.#dryRun;
  }

  async #send() {
    const isDryRun = this.#needsDryRun();
    const body = {
      by: operator() || "dashboard",
      dry_run: isDryRun,
      action: { ...this.action.body, ...this.#typed },
    };
    [this.#isBusy, this.#failure] = [true, ""];
    this.#draw();
    try {
      /** @type {ActionReport} */
      const report = await call(path`v1/admin/actions/${this.#id}`, body);
      [this.#id, this.#isPending] = [randomUuid(), false];
      if (isDryRun) this.#dryRun = report;
      else this.#finish(report);
    } catch (error) {
      this.#fail(Problem.from(error));
    }
    this.#isBusy = false;
    this.#draw();
  }

  /** @param {ActionReport} report */
  #finish(report) {
    if (current === this) dialog.close();
    toast(`Done: ${report.message}`);
    refreshAll();
  }

  /** @param {Problem} problem */
  #fail({ status, code, message }) {
    // Only the coordinator's own refusal also speaks for an earlier try.
    const isFinal = !this.#isPending || code === "action_refused";
    const isRefused = status !== null && status < 500 && isFinal;
    this.#isPending = !isRefused;
    if (isRefused) this.#id = randomUuid();
    this.#failure = isRefused
      ? `Nothing was done: ${message}`
      : "No answer came, so it may still happen. Trying again here cannot do it twice.";
    if (current !== this || !dialog.open) toast(this.#failure);
  }

  #draw() {
    if (current !== this) return;
    const { label, title, effect, fields = [], destroys } = this.action;
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      if (!this.#isBusy) this.#send();
    };
    // Other values make another action, of which the dry run says nothing.
    const oninput = (/** @type {Event} */ event) => {
      [this.#typed, this.#dryRun, this.#id] = [typedIn(event), null, randomUuid()];
      this.#draw();
    };
    const tone = destroys && !this.#needsDryRun() ? "red" : "blue";
    // The key gives the button that destroys a node of its own, so that it never inherits the focus.
    const submit = { class: `primary ${tone}`, "aria-disabled": this.#isBusy, "data-key": tone };
    const buttons = html(
      "div",
      { class: "row", "data-key": "buttons" },
      html("button", { type: "button", class: "end", onclick: closeConfirmation }, "Close"),
      html("button", submit, this.#needsDryRun() ? "Show what would go" : label),
    );
    const news = [
      this.#dryRun && describeDryRun(this.#dryRun),
      this.#failure && notice("amber", this.#failure),
      this.#isBusy && muted("Waiting for the coordinator…"),
    ].filter(Boolean);
    // Enter in a field must not confirm what only a press of the button should.
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (tone === "red" && event.key === "Enter" && event.target instanceof HTMLInputElement)
        event.preventDefault();
    };
    const form = html(
      "form",
      { onsubmit, oninput, onkeydown },
      html("h2", { id: "dialog-title" }, title),
      html("p", {}, effect),
      fields.map((field) => drawField(field, this.#isBusy || this.#isPending)),
      news.length > 0 && html("div", { class: "alerts", role: "alert" }, news),
      buttons,
    );
    patch(dialog, form);
  }
}

/**
 * @param {Field} field
 * @param {boolean} readonly
 */
function drawField({ name, label, example, isOptional }, readonly) {
  const input = html("input", {
    name,
    placeholder: example,
    required: !isOptional,
    readonly,
    autocomplete: "off",
  });
  return html("label", {}, html("span", {}, label, isOptional && muted(" (optional)")), input);
}

/** @param {ActionReport} report */
function describeDryRun({ message, write_offs }) {
  const lines = write_offs.flatMap(({ player, lost, copied, voided }) =>
    Object.entries({ Lost: lost, Copied: copied, Voided: voided })
      .filter(([, ids]) => ids.length > 0)
      .map(([fate, ids]) => `${fate}, of ${quoted(player)}: ${ids.join(", ")}`),
  );
  return [
    notice("red", html("b", {}, "This cannot be undone. "), `Dry run: ${message}`),
    lines.map((line) => notice("red", line)),
  ];
}

/** @param {string} text */
function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MILLIS);
}

/** `crypto.randomUUID` is missing on a page that came over plain HTTP from another machine. */
function randomUuid() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replaceAll("x", digit);
}
