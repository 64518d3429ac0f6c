//! Sets two runs of one file side by side.

use std::io;

use bevy_wonder::matchmaking::Queue;

use super::summary::{MEASURES, Sample, Summary};
use crate::output::{complain, say, say_table};

/// What the two runs are called in tables.
pub const LETTERS: [&str; 2] = ["A", "B"];

pub struct Comparison<'a> {
    pub names: [&'a str; 2],
    pub queues: [&'a Queue; 2],
    pub summaries: [Summary; 2],
}

impl Comparison<'_> {
    pub const HEADER: [&'static str; 4] = ["", LETTERS[0], LETTERS[1], "B - A"];

    pub fn print(&self) -> io::Result<()> {
        for ((letter, name), summary) in LETTERS.iter().zip(self.names).zip(&self.summaries) {
            for warning in summary.warnings() {
                complain(format_args!("warning: in {letter}, {warning}"));
            }
            say(format_args!("{letter}: {name}"))?;
        }
        say("")?;
        say_table(Self::HEADER, self.rows(), "")
    }

    /// Each figure's name, its two values and their difference.
    pub fn rows(&self) -> Vec<[String; 4]> {
        let [first, second] = self.summaries.each_ref().map(Summary::totals);
        let totals = first.into_iter().zip(second);
        let totals = totals.filter(|(a, b)| a.is_shown() || b.is_shown());
        let mut rows = Vec::from_iter(totals.map(|(a, b)| {
            let difference = format!("{:+.*}", a.decimals, b.value - a.value);
            [a.name.into(), a.to_string(), b.to_string(), difference]
        }));
        for measure in MEASURES {
            let samples = (self.summaries.each_ref())
                .map(|summary| Sample::new(summary.matched_players.iter().map(measure.of)));
            for (statistic, share) in [
                ("mean", None),
                ("median", Some(0.5)),
                ("95th percentile", Some(0.95)),
            ] {
                let of =
                    |sample: &Sample| share.map_or_else(|| sample.mean(), |it| sample.quantile(it));
                let [a, b] = samples.each_ref().map(|sample| sample.as_ref().map(of));
                let shown = |value: Option<f64>| value.map_or("-".into(), |it| format!("{it:.2}"));
                let difference = a
                    .zip(b)
                    .map_or("-".into(), |(a, b)| format!("{:+.2}", b - a));
                let name = format!("{}, {statistic}", measure.name);
                rows.push([name, shown(a), shown(b), difference]);
            }
        }
        rows
    }
}
