// The history behind the plots, over the span that the operator has chosen.

import { call, path } from "./api.js";
import { addressOf, here } from "./place.js";
import { poll } from "./polling.js";
import { choices } from "./widgets.js";

/** @import { Series } from "./types.js" */

const SPANS = [
  { id: "5m", label: "5 min", inWords: "the last 5 minutes" },
  { id: "1h", label: "1 hour", inWords: "the last hour" },
  { id: "24h", label: "24 hours", inWords: "the last 24 hours" },
];

export function chosenSpan() {
  return SPANS.find((span) => span.id === here().span) ?? SPANS[0];
}

export function spanChoices() {
  const links = SPANS.map((span) => ({
    label: span.label,
    address: addressOf({ ...here(), span: span.id }),
    isChosen: span === chosenSpan(),
  }));
  return choices("Span", links);
}

/**
 * After its first call it asks only for the points that are new or can have changed.
 * @param {{queue?: string, channel?: string}} [only]
 */
export function pollSeries({ queue, channel } = {}) {
  const query = { span: chosenSpan().id, queue: queue ?? null, channel: channel ?? null };
  return poll(path`v1/admin/series?${query}`, 2, async (/** @type {Series | null} */ last) => {
    const since = last?.points.at(-1)?.at ?? 0;
    /** @type {Series} */
    const fresh = await call(path`v1/admin/series?${{ ...query, since }}`);
    const [start, end] = [fresh.now - fresh.span_millis, fresh.points[0]?.at ?? fresh.now];
    const kept = last?.points.filter(({ at }) => start <= at && at < end) ?? [];
    return { ...fresh, points: [...kept, ...fresh.points] };
  });
}
