// Figures, times and lists as people read them.

/** Stands for a figure that there is nothing to work out from. */
export const NONE = "–";

/** Numbers and times are written one way, so that columns and axes have a known width. */
const LOCALE = "en-GB";
const WHOLE = new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 0 });
const TENTHS = new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 1 });
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const TIME = new Intl.DateTimeFormat(LOCALE, { timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat(LOCALE, { day: "numeric", month: "short" });

/** @param {number | null | undefined} value */
export function number(value) {
  return typeof value === "number" ? (value < 10 ? TENTHS : WHOLE).format(value) : NONE;
}

/**
 * Such as `1.5K`.
 * @param {number} value
 */
export function shortNumber(value) {
  return SHORT.format(value);
}

/** @param {number | null | undefined} value */
export function millis(value) {
  return typeof value === "number" ? `${number(value)} ms` : NONE;
}

/**
 * Such as `4.2 s` or `3 min 5 s`.
 * @param {number | null | undefined} value
 */
export function seconds(value) {
  if (typeof value !== "number") return NONE;
  const whole = Math.round(value);
  if (whole < 60) return `${number(Math.max(value, 0))} s`;
  const [minutes, hours] = [Math.floor(whole / 60), Math.floor(whole / 3600)];
  if (minutes < 60) return `${minutes} min ${whole % 60} s`;
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} days`;
}

/**
 * The whole seconds from one time to another.
 * @param {number | null} start
 * @param {number | null} end
 */
export function between(start, end) {
  return start === null || end === null ? NONE : seconds(Math.round((end - start) / 1000));
}

/**
 * The time of day in the browser's zone, such as `17:05:09`.
 * @param {number} at
 */
export function timeOfDay(at) {
  return TIME.format(at);
}

/**
 * The time of day, with the date unless that is today.
 * @param {number} at
 */
export function moment(at) {
  const isToday = new Date(at).toDateString() === new Date().toDateString();
  return isToday ? timeOfDay(at) : `${DAY.format(at)} ${timeOfDay(at).slice(0, 5)}`;
}

/**
 * Such as `1 ticket` or `2 tickets`.
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A code such as `timed_out` in words.
 * @param {string} code
 */
export function words(code) {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
}

/**
 * A name inside a sentence. The marks around it keep a right-to-left name, or a hostile one, from
 * turning the rest of the sentence round.
 * @param {string} name
 */
export function quoted(name) {
  return `“\u2068${name}\u2069”`;
}

/**
 * Such as `Frost (shiny vulpix, level 12)`.
 * @param {import("./types.js").Pokemon} pokemon
 */
export function pokemon({ species, level, shiny, nickname }) {
  const kind = `${shiny ? "shiny " : ""}${species}`;
  return nickname ? `${quoted(nickname)} (${kind}, level ${level})` : `${kind} (level ${level})`;
}
