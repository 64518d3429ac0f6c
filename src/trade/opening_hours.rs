//! When a channel is open.

use std::ops::Range;

use super::{
    calendar::{Calendar, DAY_MINUTES, LocalMinute},
    opening_period::{self, Period, WEEK_MINUTES},
};
use crate::clock::Timestamp;

const MAX_PERIODS: usize = 256;

/// Local time is counted from a Thursday.
const FIRST_MONDAY: LocalMinute = 4 * DAY_MINUTES;

/// A channel's `open` list, in the owner's time zone. The default is always open.
#[derive(Clone, Debug, Default)]
pub(crate) struct OpeningHours(Option<Schedule>);

#[derive(Clone, Debug)]
struct Schedule {
    calendar: Calendar,
    /// In minutes after Monday's midnight, within one week. Both lists are [`merged`].
    weekly: Vec<Range<i64>>,
    once: Vec<Range<LocalMinute>>,
}

impl OpeningHours {
    /// An error gives the index of the period, and what is wrong with it.
    pub fn new(periods: &[String], calendar: &Calendar) -> Result<Self, (usize, String)> {
        if periods.len() > MAX_PERIODS {
            let message = format!("a channel can have {MAX_PERIODS} periods: remove the past ones");
            return Err((MAX_PERIODS, message));
        }
        let (mut weekly, mut once) = (Vec::new(), Vec::new());
        for (index, text) in periods.iter().enumerate() {
            match opening_period::parse(text).map_err(|why| (index, why))? {
                Period::Once(range) => once.push(range),
                Period::Weekly(ranges) => weekly.extend(ranges.into_iter().flat_map(within_week)),
            }
        }
        let schedule = Schedule {
            calendar: calendar.clone(),
            weekly: merged(weekly),
            once: merged(once),
        };
        let never_closes = periods.is_empty() || schedule.weekly.contains(&(0..WEEK_MINUTES));
        Ok(Self((!never_closes).then_some(schedule)))
    }

    pub fn is_open(&self, now: Timestamp) -> bool {
        self.0.as_ref().is_none_or(|it| it.is_open(now))
    }

    /// When it next closes if it is open, or else when it next opens. `None` means never.
    pub fn next_change(&self, now: Timestamp) -> Option<Timestamp> {
        let schedule = self.0.as_ref()?;
        let (was_open, mut minute) = (schedule.is_open(now), schedule.calendar.minute_at(now));
        // Periods that touch change nothing, and neither does one that daylight saving skips. Only
        // a clock beyond the calendar's last year needs more steps than these.
        for _ in 0..4 * MAX_PERIODS {
            minute = schedule.next_boundary(minute)?;
            let moment = schedule.calendar.moment_of(minute);
            if schedule.is_open(moment) != was_open {
                return Some(moment);
            }
        }
        None
    }
}

impl Schedule {
    fn is_open(&self, now: Timestamp) -> bool {
        let minute = self.calendar.minute_at(now);
        containing(&self.once, minute).is_some()
            || containing(&self.weekly, minute_of_week(minute)).is_some()
    }

    /// The next time after `minute` at which the channel may open or close.
    fn next_boundary(&self, minute: LocalMinute) -> Option<LocalMinute> {
        if let Some(period) = containing(&self.once, minute) {
            return Some(period.end);
        }
        let monday = minute - minute_of_week(minute);
        let in_week = self.weekly.iter().flat_map(|it| [it.start, it.end]);
        let weekly = in_week.flat_map(|offset| [monday + offset, monday + offset + WEEK_MINUTES]);
        let once = self.once.iter().map(|period| period.start);
        weekly.chain(once).filter(|later| *later > minute).min()
    }
}

fn minute_of_week(minute: LocalMinute) -> i64 {
    (minute - FIRST_MONDAY).rem_euclid(WEEK_MINUTES)
}

fn containing(ranges: &[Range<i64>], minute: i64) -> Option<&Range<i64>> {
    ranges.iter().find(|range| range.contains(&minute))
}

/// Moves what lies past Sunday's end to the start of the week.
fn within_week(Range { start, end }: Range<i64>) -> [Range<i64>; 2] {
    let this_week = start..end.min(WEEK_MINUTES);
    [this_week, (start - WEEK_MINUTES).max(0)..end - WEEK_MINUTES]
}

/// Sorts ranges, joins those that touch, and drops the empty ones.
fn merged(mut ranges: Vec<Range<i64>>) -> Vec<Range<i64>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, earlier| {
        let touches = next.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(next.end);
        }
        touches
    });
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trade::calendar::tests::{at, show};

    /// Whether a channel in Paris is open at `now`, and its next four changes in local time.
    fn outlook(periods: &[&str], now: &str) -> (bool, Vec<String>) {
        let calendar = Calendar::new(Some("Europe/Paris"), None).unwrap();
        let periods = Vec::from_iter(periods.iter().map(|period| period.to_string()));
        let hours = OpeningHours::new(&periods, &calendar).unwrap();
        let changes = std::iter::successors(Some(at(now)), |now| hours.next_change(*now));
        let changes = changes.skip(1).take(4).map(|at| show(&calendar, at));
        (hours.is_open(at(now)), changes.collect())
    }

    #[test]
    fn a_weekend_follows_daylight_saving() {
        let (is_open, changes) = outlook(&["Fri 18:00 - Sun 23:00"], "2027-03-26T17:59:59+01");
        assert!(!is_open);
        let expected = [
            "2027-03-26 18:00 CET",
            "2027-03-28 23:00 CEST",
            "2027-04-02 18:00 CEST",
            "2027-04-04 23:00 CEST",
        ];
        assert_eq!(changes, expected);
    }

    #[test]
    fn periods_that_touch_are_one() {
        let periods = ["Sat 20:00 - Mon 02:00", "2027-03-01 - 2027-03-06"];
        let (is_open, changes) = outlook(&periods, "2027-02-27T20:00+01");
        assert!(is_open);
        assert_eq!(
            changes[..2],
            ["2027-03-08 02:00 CET", "2027-03-13 20:00 CET"]
        );
    }

    #[test]
    fn a_skipped_period_never_opens_and_a_repeated_one_opens_once() {
        let period = ["Sun 02:10 - 02:40"];
        let (_, spring) = outlook(&period, "2027-03-27T12:00+01");
        assert_eq!(spring[0], "2027-04-04 02:10 CEST");
        let (_, autumn) = outlook(&period, "2027-10-30T12:00+02");
        assert_eq!(
            autumn[1..3],
            ["2027-10-31 02:40 CEST", "2027-11-07 02:10 CET"]
        );
        assert!(!outlook(&period, "2027-10-31T02:20+01").0);
    }

    #[test]
    fn some_hours_never_change() {
        let now = "2028-01-01T00:00Z";
        assert_eq!(outlook(&[], now), (true, vec![]));
        assert_eq!(outlook(&["Thu-Sun", "Mon-Wed"], now), (true, vec![]));
        assert_eq!(outlook(&["2027-03-01"], now), (false, vec![]));
    }
}
