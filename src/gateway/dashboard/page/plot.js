// A plot in a card. Its legend has the latest values, or those under the cursor, which the pointer
// and the arrow keys move. All plots share one cursor, so that they can be read side by side.

import { html, patch } from "./dom.js";
import { drawPlot, timeScale } from "./drawing.js";
import * as format from "./format.js";
import { card, placeholder, whenLoaded } from "./widgets.js";

/** @import { Plot } from "./drawing.js" */
/** @import { Polled } from "./polling.js" */
/** @import { Series, SeriesPoint } from "./types.js" */
/** @import { Tone } from "./widgets.js" */

/** The rate of one short step jumps about, so a rate is shown as the mean of this many. */
const STEPS_IN_A_RATE = 5;

/** @type {number | null} */
let cursorTime = null;

/**
 * @param {Polled<Series>} polled
 * @param {object} about
 * @param {string} about.title
 * @param {string} about.unit
 * @param {(value: number | null) => string} [about.show]
 * @param {boolean} [about.isRate]
 * @param {string} [about.empty]
 * @param {[label: string, tone: Tone, read: (point: SeriesPoint) => number | null][]} lines
 */
export function plotCard(polled, { title, unit, show = format.number, isRate, empty = "" }, lines) {
  const body = whenLoaded(polled, ({ points, step_millis }) => {
    if (points.length === 0) return placeholder("The first point comes within seconds.");
    /** @type {Plot} */
    const plot = {
      times: points.map((point) => point.at),
      lines: lines.map(([label, tone, read], index) => {
        const values = points.map(read);
        return {
          label,
          tone,
          values: isRate ? trailingMeans(values) : values,
          filled: index === 0,
        };
      }),
      stepMillis: step_millis,
      format: show,
      empty,
    };
    const label = `${title}, in ${unit}. The arrow keys read earlier values.`;
    return html("time-plot", { plot, tabindex: 0, role: "group", "aria-label": label });
  });
  return card({ title, note: unit }, html("div", { class: "plot-area" }, body));
}

/** @param {(number | null)[]} values */
function trailingMeans(values) {
  return values.map((_, index) => {
    const last = values.slice(Math.max(0, index + 1 - STEPS_IN_A_RATE), index + 1).map(Number);
    return last.reduce((sum, value) => sum + value) / last.length;
  });
}

/** @param {number | null} at */
function moveCursor(at) {
  if (at === cursorTime) return;
  cursorTime = at;
  for (const element of document.querySelectorAll("time-plot")) {
    /** @type {TimePlot} */ (element).draw();
  }
}

class TimePlot extends HTMLElement {
  /** @type {Plot | null} */
  #plot = null;
  #width = 0;
  #resizing = new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width === this.#width) return;
    this.#width = contentRect.width;
    // Drawing can change the height, which a ResizeObserver must not do itself.
    requestAnimationFrame(() => this.draw());
  });

  /** @param {Plot} plot */
  set plot(plot) {
    this.#plot = plot;
    this.draw();
  }

  constructor() {
    super();
    this.addEventListener("pointerdown", (event) => this.#point(event));
    this.addEventListener("pointermove", (event) => this.#point(event));
    this.addEventListener("keydown", (event) => this.#press(event));
    this.addEventListener("blur", () => moveCursor(null));
    // A finger leaves as soon as it is lifted, and its cursor stays until the plot loses focus.
    this.addEventListener("pointerleave", (event) => {
      if (event.pointerType !== "touch") moveCursor(null);
    });
  }

  connectedCallback() {
    this.#width = this.clientWidth;
    this.#resizing.observe(this);
    this.draw();
  }

  disconnectedCallback() {
    this.#resizing.disconnect();
  }

  draw() {
    const plot = this.#plot;
    if (!plot || this.#width === 0) return;
    const cursor = plot.times.indexOf(cursorTime ?? NaN);
    const entries = plot.lines.map(({ label, tone, values }) => {
      const value = cursor < 0 ? values.findLast((it) => it !== null) : values[cursor];
      return html("span", { class: tone }, `${label} `, html("b", {}, plot.format(value ?? null)));
    });
    const isRead = cursor >= 0 && document.activeElement === this;
    const legend = html(
      "div",
      { class: "legend", "aria-live": isRead ? "polite" : "off" },
      entries,
    );
    patch(this, [legend, drawPlot(plot, this.#width, cursor)]);
  }

  /** @param {PointerEvent} event */
  #point(event) {
    if (!this.#plot) return;
    const { x } = timeScale(this.#plot, this.#width);
    const pointed = event.clientX - this.getBoundingClientRect().left;
    const distance = (/** @type {number} */ at) => Math.abs(x(at) - pointed);
    moveCursor(this.#plot.times.reduce((best, at) => (distance(at) < distance(best) ? at : best)));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const times = this.#plot?.times ?? [];
    const [cursor, last] = [times.indexOf(cursorTime ?? NaN), times.length - 1];
    const from = cursor < 0 ? last : cursor;
    /** @type {Partial<Record<string, number>>} */
    const targets = {
      ArrowLeft: Math.max(from - 1, 0),
      ArrowRight: Math.min(from + 1, last),
      Home: 0,
      End: last,
      Escape: -1,
    };
    const target = targets[event.key];
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveCursor(times[target] ?? null);
  }
}

customElements.define("time-plot", TimePlot);
