//! Reads one entry of a channel's `open` list.

use std::ops::Range;

use jiff::civil::Date;

use super::calendar::{DAY_MINUTES, LocalMinute, midnight_of, time_of_day};

pub(super) const WEEK_MINUTES: i64 = 7 * DAY_MINUTES;
const MAX_BYTES: usize = 128;
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const EXAMPLES: &str = "write it like \"Fri 18:00 - Sun 23:00\", \"Mon-Fri 18:00-22:00\", \
    \"18:00 - 22:00\", \"Sat - Sun\" or \"2027-03-01 00:00 - 2027-03-08 00:00\"";

/// When a channel is open. A range includes its start and not its end.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Period {
    /// In minutes after Monday's midnight. A range can run on into the next week.
    Weekly(Vec<Range<i64>>),
    Once(Range<LocalMinute>),
}

#[derive(Clone, Copy)]
enum Token {
    Dash,
    /// Days after Monday.
    Weekday(i64),
    /// Its midnight.
    Date(LocalMinute),
    /// Minutes after midnight.
    Time(i64),
}

/// An error says what is wrong, and how to mend it.
pub(super) fn parse(text: &str) -> Result<Period, String> {
    use Token::*;
    if text.len() > MAX_BYTES {
        return Err(format!("it has over {MAX_BYTES} bytes: {EXAMPLES}"));
    }
    match tokens(text)?[..] {
        [Time(from), Dash, Time(to)] => on_each_day(0, 6, hours(from, to)?),
        [Weekday(day)] => on_each_day(day, day, 0..DAY_MINUTES),
        [Weekday(first), Dash, Weekday(last)] => on_each_day(first, last, 0..DAY_MINUTES),
        [Weekday(day), Time(from), Dash, Time(to)] => on_each_day(day, day, hours(from, to)?),
        [
            Weekday(first),
            Dash,
            Weekday(last),
            Time(from),
            Dash,
            Time(to),
        ] => on_each_day(first, last, hours(from, to)?),
        [Weekday(first), Time(from), Dash, Weekday(last), Time(to)] => {
            let span = (last - first) * DAY_MINUTES + to - from;
            match span.rem_euclid(WEEK_MINUTES) {
                0 if span != WEEK_MINUTES => Err(no_length()),
                0 => on_each_day(0, 6, 0..DAY_MINUTES),
                length => on_each_day(first, first, from..from + length),
            }
        }
        [Date(day)] => once(day..day + DAY_MINUTES),
        [Date(first), Dash, Date(last)] => once(first..last + DAY_MINUTES),
        [Date(day), Time(from), Dash, Time(to)] => once(day + from..day + hours(from, to)?.end),
        [Date(first), Time(from), Dash, Date(last), Time(to)] => once(first + from..last + to),
        _ => Err(EXAMPLES.into()),
    }
}

/// An end before the start is on the next day.
fn hours(from: i64, to: i64) -> Result<Range<i64>, String> {
    let end = if to < from { to + DAY_MINUTES } else { to };
    (from < end).then_some(from..end).ok_or_else(no_length)
}

fn no_length() -> String {
    "it ends when it starts: give it a later end, such as 24:00 for a whole day".into()
}

fn on_each_day(first: i64, last: i64, hours: Range<i64>) -> Result<Period, String> {
    let days = first..=first + (last - first).rem_euclid(7);
    let midnights = days.map(|day| day % 7 * DAY_MINUTES);
    let ranges = midnights.map(|midnight| midnight + hours.start..midnight + hours.end);
    Ok(Period::Weekly(ranges.collect()))
}

fn once(range: Range<LocalMinute>) -> Result<Period, String> {
    if range.is_empty() {
        return Err("it does not end after it starts: put the earlier date first".into());
    }
    Ok(Period::Once(range))
}

fn tokens(text: &str) -> Result<Vec<Token>, String> {
    const DATE_BYTES: usize = "2027-03-01".len();
    let text = text.replace(['–', '—'], "-");
    let (mut rest, mut tokens) = (text.trim(), Vec::new());
    while !rest.is_empty() {
        let gap = rest.find(|character: char| character == '-' || character.is_whitespace());
        let starts_with_year = gap == Some(4) && rest[..4].parse::<u16>().is_ok();
        let length = match gap {
            _ if starts_with_year => rest.floor_char_boundary(DATE_BYTES),
            Some(gap) => gap.max(1),
            None => rest.len(),
        };
        let (word, after) = rest.split_at(length);
        tokens.push(token(word, starts_with_year)?);
        // ISO 8601 puts a `T` between a date and its time.
        let time = after.strip_prefix('T').filter(|_| starts_with_year);
        rest = time.unwrap_or(after).trim_start();
    }
    Ok(tokens)
}

fn token(word: &str, is_date: bool) -> Result<Token, String> {
    if word == "-" || word.eq_ignore_ascii_case("to") {
        Ok(Token::Dash)
    } else if word.contains(',') {
        Err("it has a comma: give each period quotes of its own, as in [\"Sat\", \"Sun\"]".into())
    } else if is_date || word.contains(['/', '.']) && word.len() > "18.00".len() {
        let date = word.parse::<Date>().ok().filter(|date| date.year() >= 1970);
        let date = date.map(|date| Token::Date(midnight_of(date)));
        date.ok_or_else(|| {
            format!("{word:?} is not a date: write year-month-day, as in 2027-03-01")
        })
    } else if word.starts_with(|first: char| first.is_ascii_digit()) {
        time_of_day(word).map(Token::Time)
    } else {
        let typed = word.to_lowercase();
        let day = (0..)
            .zip(WEEKDAYS)
            .find(|(_, name)| name.starts_with(&typed));
        let day = day.filter(|_| typed.len() >= 3);
        day.map(|(day, _)| Token::Weekday(day)).ok_or_else(|| {
            format!(
                "{word:?} is not a day: use Mon, Tue, Wed, Thu, Fri, Sat or Sun, and {EXAMPLES}"
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_of_one_period_are_equal() {
        for spellings in [
            ["Fri 18:00 - Sun 23:00", "friday 18:00–SUNDAY 23:00"],
            ["Fri 22:00 - 02:00", " Fri\u{a0}22:00 to Sat 2:00 "],
            ["Mon-Sun 9:00-17:00", "09:00 - 17:00"],
            ["Sat", "Sat 00:00 - 24:00"],
            ["Mon 00:00 - Sun 24:00", "Mon - Sun"],
            [
                "2027-03-01 - 2027-03-07",
                "2027-03-01T00:00-2027-03-08T00:00",
            ],
            [
                "2027-03-01 22:00 - 02:00",
                "2027-03-01 22:00 - 2027-03-02 02:00",
            ],
        ] {
            assert_eq!(parse(spellings[0]).unwrap(), parse(spellings[1]).unwrap());
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, words) in [
            ("Fry 18:00 - Sun 23:00", "\"Fry\" is not a day"),
            ("Fri 6pm - Sun 11pm", "\"6pm\" is not a time"),
            ("Fri 18:00 - Sun 25:00", "\"25:00\" is not a time"),
            ("2027-02-30", "\"2027-02-30\" is not a date"),
            ("01/03/2027", "year-month-day"),
            ("2027-03-08 - 2027-03-01", "earlier date first"),
            ("Fri 18:00 - Fri 18:00", "ends when it starts"),
            ("Sat, Sun", "quotes of its own"),
            ("Fri 18:00", "write it like"),
            ("Fri 18:00 - 2027-03-08 00:00", "write it like"),
            ("", "write it like"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.contains(words), "{text}: {error}");
        }
    }

    proptest! {
        #[test]
        fn what_is_accepted_lasts_a_while(
            text in r"(Sun|Mon|24:00|0:00|9:30|2027-03-01|2027|-| - | |T|\PC){0,8}",
        ) {
            match parse(&text) {
                Ok(Period::Weekly(ranges)) => prop_assert!(ranges.iter().all(|it| !it.is_empty())),
                Ok(Period::Once(range)) => prop_assert!(!range.is_empty()),
                Err(why) => prop_assert!(why.contains(':') || why.contains("write")),
            }
        }
    }
}
