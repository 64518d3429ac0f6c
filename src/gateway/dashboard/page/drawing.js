// Draws lines over time as SVG: a plot with its axes, and the small one of a table's row.

import { timeTicks, valueTicks } from "./axes.js";
import { svg } from "./dom.js";
import { shortNumber, timeOfDay } from "./format.js";

/** @import { Tone } from "./widgets.js" */
/** @typedef {{label: string, tone: Tone, values: (number | null)[], filled?: boolean}} Line */
/**
 * @typedef {object} Plot
 * @property {number[]} times One for each value of a line. There is at least one.
 * @property {Line[]} lines
 * @property {number} stepMillis
 * @property {(value: number | null) => string} format
 * @property {string} empty What to say if no line has a value.
 */
/** @typedef {{x: number, y: number}} Point */

const HEIGHT = 148;
const MARGIN = { top: 10, right: 4, bottom: 20, left: 36 };
/** A young plot fills its width soon, and then takes in more time until it has its whole span. */
const FEWEST_STEPS = 15;
/** A line is broken where it has no value for more steps than this. */
const LONGEST_BRIDGE = 15;
const TIME_LABEL_WIDTH = 60;
/** Without this, a depth that goes between 0 and 1 would look like a storm. */
const LOWEST_TREND_TOP = 8;

/**
 * The times at a plot's two ends, and the distance from its left edge of any time.
 * @param {Plot} plot
 * @param {number} width
 */
export function timeScale({ times, stepMillis }, width) {
  const end = times[times.length - 1];
  const start = Math.min(times[0], end - FEWEST_STEPS * stepMillis);
  const pixelsPerMilli = (width - MARGIN.left - MARGIN.right) / (end - start);
  return {
    start,
    end,
    x: (/** @type {number} */ at) => MARGIN.left + (at - start) * pixelsPerMilli,
  };
}

/**
 * @param {Plot} plot
 * @param {number} width
 * @param {number} cursor The index of the time to mark, or -1.
 */
export function drawPlot(plot, width, cursor) {
  const known = plot.lines.flatMap((line) => line.values).filter((value) => value !== null);
  const ticks = valueTicks(Math.max(0, ...known));
  const [scale, floor] = [timeScale(plot, width), HEIGHT - MARGIN.bottom];
  const y = (/** @type {number} */ value) =>
    floor - (value / ticks[ticks.length - 1]) * (floor - MARGIN.top);

  const valueAxis = (known.length > 0 ? ticks : [0]).map((tick) => [
    svg("path", { class: "grid", d: `M${MARGIN.left} ${y(tick)}H${width - MARGIN.right}` }),
    svg("text", { x: MARGIN.left - 6, y: y(tick) + 4, "text-anchor": "end" }, shortNumber(tick)),
  ]);
  const lines = plot.lines.map(({ tone, values, filled }) => {
    const runs = unbrokenRuns(plot, values).map((run) =>
      run.map(([at, value]) => ({ x: scale.x(at), y: y(value) })),
    );
    const marked = values[cursor] ?? null;
    const dot = marked !== null && drawDot({ x: scale.x(plot.times[cursor]), y: y(marked) }, 3);
    return svg(
      "g",
      { class: tone },
      runs.map((run) => drawLine(run, filled ? floor : null)),
      dot,
    );
  });
  const middle = { x: (width + MARGIN.left) / 2, y: floor / 2 + 8, "text-anchor": "middle" };
  return svg(
    "svg",
    { height: HEIGHT, "aria-hidden": true },
    svg("g", {}, valueAxis),
    svg("g", {}, drawTimeAxis(plot, width, cursor)),
    lines.reverse(),
    known.length === 0 && svg("text", middle, plot.empty),
  );
}

/**
 * A small plot without axes, from 0 to its highest value.
 * @param {number[]} values
 */
export function drawTrend(values) {
  const [width, height, highest] = [90, 16, Math.max(...values)];
  const points = values.map((value, index) => ({
    x: (width * index) / (values.length - 1),
    y: height * (1 - value / Math.max(highest, LOWEST_TREND_TOP)),
  }));
  const line = highest > 0 && values.length > 1 && drawLine(points, height);
  return svg("svg", { class: "trend blue", width, height, "aria-hidden": true }, line);
}

/**
 * @param {Plot} plot
 * @param {number} width
 * @param {number} cursor
 */
function drawTimeAxis(plot, width, cursor) {
  const scale = timeScale(plot, width);
  const { times, needSeconds } = timeTicks(
    scale.start,
    scale.end,
    (width - MARGIN.left) / (TIME_LABEL_WIDTH + 10),
  );
  const lastX = width - TIME_LABEL_WIDTH / 2;
  const label = { y: HEIGHT - 4, "text-anchor": "middle" };
  const cursorX = cursor < 0 ? Infinity : scale.x(plot.times[cursor]);
  const cursorLabelX = cursor < 0 ? Infinity : Math.min(cursorX, lastX);
  const ticks = times.map((at) => {
    const x = scale.x(at);
    const hasRoom = x <= lastX && Math.abs(x - cursorLabelX) > TIME_LABEL_WIDTH;
    return [
      svg("path", { class: "grid", d: `M${x} ${HEIGHT - MARGIN.bottom}v4` }),
      hasRoom && svg("text", { ...label, x }, timeOfDay(at).slice(0, needSeconds ? 8 : 5)),
    ];
  });
  if (cursor < 0) return ticks;
  return [
    ticks,
    svg("path", { class: "cursor", d: `M${cursorX} ${MARGIN.top}V${HEIGHT - MARGIN.bottom}` }),
    svg("text", { ...label, x: cursorLabelX, class: "cursor-time" }, timeOfDay(plot.times[cursor])),
  ];
}

/**
 * @param {Plot} plot
 * @param {(number | null)[]} values
 */
function unbrokenRuns({ times, stepMillis }, values) {
  /** @type {[at: number, value: number][][]} */
  const runs = [];
  let last = -Infinity;
  values.forEach((value, index) => {
    if (value === null) return;
    if (times[index] - last > LONGEST_BRIDGE * stepMillis) runs.push([]);
    last = times[index];
    runs[runs.length - 1].push([last, value]);
  });
  return runs;
}

/**
 * @param {Point[]} points
 * @param {number | null} floor The area down to this is filled.
 */
function drawLine(points, floor) {
  if (points.length === 1) return drawDot(points[0], 2);
  const d = `M${points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
  return [
    floor !== null && svg("path", { class: "area", d: `${d}V${floor}H${points[0].x}Z` }),
    svg("path", { class: "line", d }),
  ];
}

/**
 * @param {Point} point
 * @param {number} radius
 */
function drawDot({ x, y }, radius) {
  return svg("circle", { class: "dot", cx: x, cy: y, r: radius });
}
