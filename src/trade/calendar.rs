//! The owner's local time, which opening hours and daily limits follow.
//!
//! Daylight saving skips some local times and repeats others. Here local time only runs forward: a
//! skipped time comes when the clocks jump over it, and a repeated one comes the first time.

use std::time::Duration;

use jiff::{
    SignedDuration,
    civil::{Date, date},
    tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase},
};

use crate::{clock::Timestamp, text};

/// A local date and time, in minutes since 1970-01-01 00:00 on the same clock.
pub(super) type LocalMinute = i64;

pub(super) const DAY_MINUTES: i64 = 24 * 60;

/// Later times count as this one, in the year 9000, so that no date is out of range.
const LAST_MILLISECOND: u64 = 221_845_392_000_000;

/// A time zone, and the time at which its days start.
#[derive(Clone, Debug)]
pub(crate) struct Calendar {
    zone: TimeZone,
    /// In minutes after midnight.
    day_starts: i64,
}

/// One of the days that daily limits count in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Day {
    pub starts_at: Timestamp,
    /// The start of the next day.
    pub ends_at: Timestamp,
}

impl Default for Calendar {
    /// UTC, with days that start at midnight.
    fn default() -> Self {
        let (zone, day_starts) = (TimeZone::UTC, 0);
        Self { zone, day_starts }
    }
}

impl Calendar {
    /// Reads `time_zone` and `day_starts`. An error gives the key and what is wrong with it.
    pub fn new(
        zone: Option<&str>,
        day_starts: Option<&str>,
    ) -> Result<Self, (&'static str, String)> {
        let zone = zone.map_or(Ok(TimeZone::UTC), find_zone);
        let day_starts = day_starts.map_or(Ok(0), |text| time_of_day(text.trim()));
        Ok(Self {
            zone: zone.map_err(|why| ("time_zone", why))?,
            day_starts: day_starts.map_err(|why| ("day_starts", why))? % DAY_MINUTES,
        })
    }

    /// The day that `now` is in.
    pub fn day(&self, now: Timestamp) -> Day {
        let minute = self.minute_at(now);
        let start = minute - (minute - self.day_starts).rem_euclid(DAY_MINUTES);
        Day {
            starts_at: self.moment_of(start),
            ends_at: self.moment_of(start + DAY_MINUTES),
        }
    }

    /// The latest local time that the clocks have shown by `now`.
    pub(super) fn minute_at(&self, now: Timestamp) -> LocalMinute {
        const SECOND: SignedDuration = SignedDuration::from_secs(1);
        let shown_at = |at: jiff::Timestamp| {
            (at.as_second() + i64::from(self.zone.to_offset(at).seconds())).div_euclid(60)
        };
        let now = instant(now);
        let whole_second = now - SignedDuration::from_nanos(now.subsec_nanosecond().into());
        let last_change = self.zone.preceding(whole_second + SECOND).next();
        let before_change = last_change.map(|change| shown_at(change.timestamp() - SECOND));
        shown_at(now).max(before_change.unwrap_or(i64::MIN))
    }

    /// The first moment at which the clocks show this time or a later one.
    pub(super) fn moment_of(&self, minute: LocalMinute) -> Timestamp {
        let first_moment = || {
            let local = Offset::UTC.to_datetime(jiff::Timestamp::from_second(minute * 60).ok()?);
            let moments = self.zone.to_ambiguous_timestamp(local);
            let is_skipped = matches!(moments.offset(), AmbiguousOffset::Gap { .. });
            let earlier = moments.earlier().ok()?;
            if is_skipped {
                Some(self.zone.following(earlier).next()?.timestamp())
            } else {
                Some(earlier)
            }
        };
        let moment = first_moment().unwrap_or(jiff::Timestamp::MAX);
        Timestamp::default() + Duration::try_from(moment.as_duration()).unwrap_or_default()
    }
}

fn instant(moment: Timestamp) -> jiff::Timestamp {
    let millis = moment.as_millis().min(LAST_MILLISECOND).cast_signed();
    jiff::Timestamp::from_millisecond(millis).expect("the year 9000 is in range")
}

/// The zones are compiled in, so that every node and `wonder check` agree, whatever their machines
/// have installed.
fn find_zone(name: &str) -> Result<TimeZone, String> {
    let zones = TimeZoneDatabase::bundled();
    let name = name.trim().replace(' ', "_");
    let found = zones.get(&name).ok().filter(|zone| !zone.is_unknown());
    found.ok_or_else(|| {
        let known = Vec::from_iter(zones.available().map(|zone| zone.as_str().to_owned()));
        let known = known.iter().map(String::as_str);
        let city = |zone: &str| zone.rsplit('/').next().unwrap_or_default().to_lowercase();
        let same_city = known.clone().find(|zone| city(zone) == city(&name));
        let misspelt = || text::misspelt(&name, known.filter(|zone| zone.contains('/')));
        match same_city.or_else(misspelt) {
            Some(zone) => format!("there is no time zone {name:?}: did you mean {zone:?}?"),
            None => format!(
                "there is no time zone {name:?}: name a region and a city, as in \"Europe/Paris\", \
                 or \"UTC\""
            ),
        }
    })
}

/// Reads a time from `0:00` to `24:00`, as minutes after midnight.
pub(super) fn time_of_day(text: &str) -> Result<i64, String> {
    let read = || {
        let (hour, minute) = text.split_once(':')?;
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let is_well_formed = is_digits(hour) && is_digits(minute) && minute.len() == 2;
        let (hour, minute): (u8, u8) = (hour.parse().ok()?, minute.parse().ok()?);
        let minutes = i64::from(hour) * 60 + i64::from(minute);
        (is_well_formed && minute < 60 && minutes <= DAY_MINUTES).then_some(minutes)
    };
    read().ok_or_else(|| format!("{text:?} is not a time: write one from 00:00 to 24:00"))
}

/// The first minute of a local date.
pub(super) fn midnight_of(day: Date) -> LocalMinute {
    day.duration_since(date(1970, 1, 1)).as_mins()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The moment of a text in RFC 3339.
    pub fn at(text: &str) -> Timestamp {
        let moment: jiff::Timestamp = text.parse().unwrap();
        Timestamp::from_millis(moment.as_millisecond().cast_unsigned())
    }

    /// Such as `2027-03-05 18:00 CET`.
    pub fn show(calendar: &Calendar, moment: Timestamp) -> String {
        let zoned = instant(moment).to_zoned(calendar.zone.clone());
        zoned.strftime("%Y-%m-%d %H:%M %Z").to_string()
    }

    fn day_in_paris(day_starts: &str, now: &str) -> [Timestamp; 2] {
        let calendar = Calendar::new(Some("europe/paris"), Some(day_starts)).unwrap();
        let day = calendar.day(at(now));
        [day.starts_at, day.ends_at]
    }

    #[test]
    fn a_day_runs_from_its_start_in_local_time() {
        let day = [at("2027-01-14T04:00+01"), at("2027-01-15T04:00+01")];
        assert_eq!(day_in_paris("04:00", "2027-01-14T04:00+01"), day);
        assert_eq!(day_in_paris("4:00", "2027-01-15T03:59:59.999+01"), day);
    }

    #[test]
    fn a_skipped_start_comes_when_the_clocks_jump() {
        let day = [at("2027-03-28T03:00+02"), at("2027-03-29T02:30+02")];
        assert_eq!(day_in_paris("02:30", "2027-03-28T03:00+02"), day);
        assert_eq!(day_in_paris("02:30", "2027-03-28T01:59+01")[1], day[0]);
    }

    #[test]
    fn a_repeated_start_begins_one_day() {
        let day = [at("2027-10-31T02:30+02"), at("2027-11-01T02:30+01")];
        for now in ["02:30+02", "02:00+01", "02:29+01", "02:30+01"] {
            assert_eq!(day_in_paris("02:30", &format!("2027-10-31T{now}")), day);
        }
    }

    #[test]
    fn the_ends_of_time_have_a_day() {
        let calendar = Calendar::new(Some("Pacific/Kiritimati"), Some("23:59")).unwrap();
        for millis in [0, u64::MAX] {
            let day = calendar.day(Timestamp::from_millis(millis));
            assert!(day.starts_at < day.ends_at);
        }
    }
}
