// Chooses round values for a plot's axes.

const SECONDS_BETWEEN_TICKS = [
  10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14_400, 21_600, 43_200,
];

/**
 * Up to five values from 0, of which the last is at least `highest`.
 * @param {number} highest
 */
export function valueTicks(highest) {
  const top = highest > 0 ? highest : 1;
  const power = 10 ** Math.floor(Math.log10(top / 4));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 4 >= top) ?? 10);
  return Array.from({ length: Math.ceil(top / step) + 1 }, (_, index) => index * step);
}

/**
 * Round times in the browser's zone, about `most` of them or fewer.
 * @param {number} start
 * @param {number} end
 * @param {number} most
 */
export function timeTicks(start, end, most) {
  const step =
    1000 * (SECONDS_BETWEEN_TICKS.find((it) => it * 1000 * most >= end - start) ?? 86_400);
  const offset = new Date(end).getTimezoneOffset() * 60_000;
  const times = [];
  for (let at = Math.ceil((start - offset) / step) * step + offset; at <= end; at += step)
    times.push(at);
  return { times, needSeconds: step < 60_000 };
}
