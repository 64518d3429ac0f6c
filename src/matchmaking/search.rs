//! Finds the matches of one queue: plain code over plain data, with the time passed in.

mod outcome;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use self::outcome::{Grouping, Limit, Outlook, Pass, Placed};
use super::{
    Candidates, InvalidParty, InvalidQueue, OnFailure, Party, Queue, ScoreError, Scorer, Seat,
    Verdict, scorer::Figures,
};
use crate::{RegionId, Timestamp};

/// The waiting tickets of one queue, and the search for their matches.
///
/// The same calls give the same matches. It ends no ticket: one past the queue's time-out is no
/// longer matched, and stays until it is removed.
#[derive(Debug)]
pub struct Search {
    queue: Queue,
    tickets: BTreeMap<u64, Placed>,
    last_pass: Timestamp,
}

impl Search {
    /// An empty search.
    pub fn new(queue: Queue) -> Result<Self, InvalidQueue> {
        queue.validate()?;
        Ok(Self {
            queue,
            tickets: BTreeMap::new(),
            last_pass: Timestamp::default(),
        })
    }

    /// The settings in force.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Changes the settings. Tickets keep their waits, except those that the new settings could
    /// never match, which are removed and returned.
    pub fn set_queue(&mut self, queue: Queue) -> Result<Vec<(u64, InvalidParty)>, InvalidQueue> {
        let old = std::mem::replace(self, Self::new(queue)?);
        let insert =
            |(key, old): (u64, Placed)| Some((key, self.insert(key, old.party, old.since).err()?));
        Ok(old.tickets.into_iter().filter_map(insert).collect())
    }

    /// Adds a ticket that has waited `since` then, in place of any other with that key.
    pub fn insert(
        &mut self,
        key: u64,
        party: Arc<Party>,
        since: Timestamp,
    ) -> Result<(), InvalidParty> {
        party.validate(&self.queue)?;
        self.tickets.insert(
            key,
            Placed {
                key,
                party,
                since,
                team: 0,
            },
        );
        Ok(())
    }

    /// Removes a ticket, and tells whether it was waiting.
    pub fn remove(&mut self, key: u64) -> bool {
        self.tickets.remove(&key).is_some()
    }

    /// The number of waiting tickets.
    pub fn len(&self) -> usize {
        self.tickets.len()
    }

    /// Whether no ticket is waiting.
    pub fn is_empty(&self) -> bool {
        self.tickets.is_empty()
    }

    /// When a pass is next worth running, which may be in the past. There is no such time while
    /// too few players wait.
    pub fn next_pass(&self) -> Option<Timestamp> {
        (self.len() >= self.queue.teams).then(|| self.last_pass + Duration::from_millis(100))
    }

    /// What a waiting ticket can expect.
    pub fn outlook(&self, key: u64, _now: Timestamp) -> Option<Outlook> {
        let limit = if self.len() < self.queue.teams {
            Limit::Players
        } else {
            Limit::SkillWindow
        };
        self.tickets.get(&key).map(|_| Outlook {
            estimate: None,
            limit,
        })
    }

    /// Makes the matches that are worth making at `now`, and removes their tickets.
    pub fn pass(&mut self, now: Timestamp, scorer: Option<&mut dyn Scorer>) -> Pass {
        self.last_pass = now;
        let (matches, failure) = match self.find(now, scorer) {
            Ok(matches) => (matches, None),
            Err(error) if self.queue.rules.on_failure == OnFailure::Hold => {
                (Vec::new(), Some(error))
            }
            Err(error) => (self.find(now, None).unwrap_or_default(), Some(error)),
        };
        for ticket in matches.iter().flat_map(Grouping::tickets) {
            self.remove(ticket.key);
        }
        Pass { matches, failure }
    }

    fn find(
        &self,
        now: Timestamp,
        mut scorer: Option<&mut dyn Scorer>,
    ) -> Result<Vec<Grouping>, ScoreError> {
        let queue = &self.queue;
        let mut waiting: Vec<_> = self
            .tickets
            .values()
            .filter(|t| now - t.since <= queue.timeout())
            .collect();
        waiting.sort_by(|a, b| a.party.rating().total_cmp(&b.party.rating()));
        let (mut matches, mut begun) = (Vec::new(), false);
        let mut used = vec![false; waiting.len()];
        for first in 0..waiting.len() {
            let (mut group, mut picked) = (Vec::<Placed>::new(), Vec::new());
            let mut room = vec![queue.team_size; queue.teams];
            for index in (first..waiting.len())
                .filter(|&index| !used[index])
                .take(4 * queue.players())
            {
                let size = waiting[index].party.players.len();
                let Some(team) = room.iter().position(|&room| room >= size) else {
                    continue;
                };
                group.push(Placed {
                    team,
                    ..waiting[index].clone()
                });
                let wait = group
                    .iter()
                    .map(|t| now - t.since)
                    .max()
                    .unwrap_or_default();
                let spread = waiting[index].party.rating() - group[0].party.rating();
                let regions = regions_of(queue, &group, now);
                if spread > queue.skill_window.after(wait)
                    || regions.is_empty()
                    || !demands_met(&group)
                {
                    group.pop();
                    continue;
                }
                room[team] -= size;
                picked.push(index);
                if room.iter().any(|&room| room > 0) {
                    continue;
                }
                let mut tickets = group.clone();
                tickets.sort_by_key(|t| t.team);
                let means = tickets.chunk_by(|a, b| a.team == b.team).map(|team| {
                    team.iter()
                        .flat_map(|t| &t.party.players)
                        .map(|p| p.mu)
                        .sum::<f64>()
                        / queue.team_size as f64
                });
                let gap = means.clone().fold(f64::MIN, f64::max) - means.fold(f64::MAX, f64::min);
                let (spread, team_gap) = (spread as f32, gap as f32);
                let cost = queue.weights.skill as f32 * (spread + team_gap) / 2.0;
                let (region, mut verdict) = (&regions[0], [Verdict::Quality(1.0)]);
                if let Some(scorer) = &mut scorer {
                    if !std::mem::replace(&mut begun, true) {
                        scorer.begin_pass()?;
                    }
                    let mut batch = Candidates::default();
                    batch.clear();
                    let seats = tickets.iter().map(|t| Seat {
                        party: &t.party,
                        region,
                        position: 0,
                        team: t.team as u8,
                        waited_seconds: (now - t.since).as_secs_f32(),
                    });
                    batch.push(
                        region,
                        Figures {
                            cost,
                            spread,
                            team_gap,
                        },
                        seats,
                    );
                    scorer.score(&batch, &mut verdict)?;
                }
                match verdict[0] {
                    Verdict::Quality(quality) if !(0.0..=1.0).contains(&quality) => {
                        return Err(ScoreError::new(format!(
                            "the quality {quality} is not from 0 to 1"
                        )));
                    }
                    Verdict::Quality(quality) if quality >= queue.rules.threshold as f32 => {
                        let (region, quality) =
                            (region.clone(), scorer.is_some().then_some(quality));
                        matches.push(Grouping {
                            tickets: tickets.into(),
                            at: now,
                            region,
                            cost,
                            spread,
                            team_gap,
                            quality,
                        });
                        break;
                    }
                    _ => {
                        room[team] += size;
                        group.pop();
                        picked.pop();
                    }
                }
            }
            if room.iter().all(|&room| room == 0) {
                picked.into_iter().for_each(|index| used[index] = true);
            }
        }
        Ok(matches)
    }
}

fn demands_met(group: &[Placed]) -> bool {
    group.iter().all(|ticket| {
        let (party, own) = (&ticket.party, &ticket.party.players[0]);
        group
            .iter()
            .flat_map(|other| &other.party.players)
            .all(|player| {
                !party.avoid.contains(&player.id)
                    && (!party.same_input_only || player.input == own.input)
                    && (!party.same_platform_only || player.platform == own.platform)
            })
    })
}

fn regions_of(queue: &Queue, group: &[Placed], now: Timestamp) -> Vec<RegionId> {
    let mut regions = queue.regions.clone();
    if regions.is_empty() {
        regions.extend(
            group[0].party.players[0]
                .rtts
                .iter()
                .map(|pair| pair.0.clone()),
        );
    }
    let longest = group
        .iter()
        .map(|t| now - t.since)
        .max()
        .unwrap_or_default();
    let total = |region: &RegionId| {
        let (mut low, mut high, mut total) = (f64::MAX, 0.0_f64, 0.0);
        for ticket in group {
            for player in &ticket.party.players {
                let millis = match player.rtts.get(region) {
                    Some(round_trip) => f64::from(round_trip.millis),
                    None if queue.regions.len() == 1 => continue,
                    None => return None,
                };
                if millis > queue.max_rtt.after(now - ticket.since) {
                    return None;
                }
                (low, high, total) = (low.min(millis), high.max(millis), total + millis);
            }
        }
        (high - low <= queue.rtt_disparity.after(longest)).then_some(total)
    };
    let mut totals: Vec<_> = regions
        .into_iter()
        .filter_map(|region| Some((total(&region)?, region)))
        .collect();
    totals.sort_by(|a, b| a.0.total_cmp(&b.0));
    totals.into_iter().map(|pair| pair.1).collect()
}
