//! Refuses a queue that could never make a match.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    PartyRating, PlayerRole, Queue, Requirement, Scope,
    invalid::{InvalidQueue, check_number, ensure},
};
use crate::text::check_id;

impl Queue {
    /// Finds the first setting that cannot work.
    pub fn validate(&self) -> Result<(), InvalidQueue> {
        self.validate_teams()?;
        self.skill_window.validate("skill_window")?;
        self.max_rtt.validate("max_rtt")?;
        self.rtt_disparity.validate("rtt_disparity")?;
        for (key, limit) in [
            ("max_cost", &self.max_cost),
            ("max_team_gap", &self.max_team_gap),
        ] {
            limit.as_ref().map_or(Ok(()), |limit| limit.validate(key))?;
        }
        self.rating.validate()?;
        self.validate_numbers()?;
        self.validate_requirements()
    }

    fn validate_teams(&self) -> Result<(), InvalidQueue> {
        if self.sides.is_empty() {
            ensure(
                self.teams > 0,
                "teams",
                || "must be 1 or more, unless the queue has sides; a free-for-all has a team for each player",
            )?;
            validate_team("", self.team_size, self.min_team_size, &self.roles)?;
        } else {
            self.validate_sides()?;
        }
        let key = if self.sides.is_empty() {
            "teams"
        } else {
            "sides"
        };
        ensure(self.players() <= Self::MAX_PLAYERS, key, || {
            format!("times team_size must be at most {}", Self::MAX_PLAYERS)
        })?;
        ensure(
            self.players() >= 2,
            key,
            || "must be 2 or more if a team has one seat; a free-for-all has a team for each player",
        )?;
        ensure(
            self.role_names().len() <= Self::MAX_ROLES,
            if self.sides.is_empty() { "roles" } else { key },
            || format!("can name at most {} roles", Self::MAX_ROLES),
        )?;
        // A short match lacks its last teams, and every side must play.
        let teams = self.team_shapes().count();
        let least = self.sides.last().map_or(1, |side| teams - side.teams + 1);
        ensure(
            (least..=teams).contains(&self.min_teams.unwrap_or(teams)),
            "min_teams",
            || format!("must be from {least} to {teams}"),
        )
    }

    fn validate_sides(&self) -> Result<(), InvalidQueue> {
        let (teams, team_size) = self.maxima_of_sides();
        for (key, is_left_out) in [
            ("teams", [0, teams].contains(&self.teams)),
            ("team_size", [0, team_size].contains(&self.team_size)),
            ("roles", self.roles.is_empty()),
        ] {
            ensure(
                is_left_out,
                key,
                || "cannot stand beside sides; move it into each side",
            )?;
        }
        ensure(
            self.min_team_size != Some(0),
            "min_team_size",
            || "must be 1 or more",
        )?;
        let mut names = BTreeSet::new();
        for (index, side) in self.sides.iter().enumerate() {
            let prefix = format!("sides.{index}.");
            ensure(
                names.insert(&side.name),
                &format!("{prefix}name"),
                || "is used twice; rename one side",
            )?;
            ensure(
                side.teams > 0,
                &format!("{prefix}teams"),
                || "must be 1 or more",
            )?;
            validate_team(&prefix, side.team_size, side.min_team_size, &side.roles)?;
        }
        Ok(())
    }

    fn validate_numbers(&self) -> Result<(), InvalidQueue> {
        let weights = &self.weights;
        let ready_check_seconds = self.ready_check_seconds.unwrap_or(1.0);
        [
            ("max_party_spread", self.max_party_spread.unwrap_or(0.0)),
            ("timeout_seconds", self.timeout_seconds),
            ("short_after_seconds", self.short_after_seconds),
            ("backfill_seconds", self.backfill_seconds.unwrap_or(0.0)),
            ("no_show_seconds", self.no_show_seconds),
            ("weights.skill", weights.skill),
            ("weights.wait", weights.wait),
            ("weights.latency", weights.latency),
            ("weights.unmatched", weights.unmatched),
            ("weights.sigma", weights.sigma),
            ("weights.jitter", weights.jitter),
            ("weights.loss", weights.loss),
            ("weights.mixed_input", weights.mixed_input),
            ("weights.uneven_parties", weights.uneven_parties),
            ("weights.off_role", weights.off_role),
            ("weights.empty", weights.empty),
            ("weights.team_gap", weights.team_gap),
            ("weights.avoid", weights.avoid),
            ("weights.rematch", weights.rematch),
            ("rules.weight", self.rules.weight),
            ("grace_seconds", self.grace_seconds),
            ("ready_check_seconds", ready_check_seconds),
            ("cooldown_seconds", self.cooldown_seconds),
            ("history_seconds", self.history_seconds),
        ]
        .into_iter()
        .try_for_each(|(key, number)| check_number(key, number))?;
        for (key, number, least) in [
            ("timeout_seconds", self.timeout_seconds, 1.0),
            ("ready_check_seconds", ready_check_seconds, 1.0),
            ("history_seconds", self.history_seconds, 600.0),
            (
                "max_tickets",
                self.max_tickets.into(),
                self.fewest_teams() as f64,
            ),
        ] {
            ensure(number >= least, key, || format!("must be {least} or more"))?;
        }
        let blend = match self.party_rating {
            PartyRating::Blend(share) => share,
            PartyRating::Mean | PartyRating::Highest => 0.0,
        };
        ensure(
            (0.0..=1.0).contains(&blend),
            "party_rating",
            || "must blend by a share from 0 to 1",
        )?;
        ensure(
            (1..=Self::MAX_REMATCH_MEMORY).contains(&self.rematch_memory),
            "rematch_memory",
            || format!("must be from 1 to {}", Self::MAX_REMATCH_MEMORY),
        )?;
        ensure(
            (0.0..=1.0).contains(&self.rules.threshold),
            "rules.threshold",
            || "must be from 0 to 1",
        )
    }

    fn validate_requirements(&self) -> Result<(), InvalidQueue> {
        let count = Requirement::with_parts(&self.require).count();
        ensure(count <= Self::MAX_REQUIREMENTS, "require", || {
            format!(
                "can have at most {} requirements, with their parts",
                Self::MAX_REQUIREMENTS
            )
        })?;
        let mut lasting = Vec::new();
        for (index, requirement) in self.require.iter().enumerate() {
            let key = format!("require.{index}");
            self.validate_requirement(&key, requirement)?;
            let earlier = lasting.len();
            self.collect_lasting(requirement, &mut lasting);
            for (rank, later) in lasting.iter().enumerate().skip(earlier) {
                if let Some(other) = lasting[..rank].iter().find(|it| self.contradict(it, later)) {
                    let fix = format!("can never hold, as {later} contradicts {other}; remove one");
                    return Err(InvalidQueue::new(&key, fix));
                }
            }
        }
        Ok(())
    }

    fn validate_requirement(
        &self,
        key: &str,
        requirement: &Requirement,
    ) -> Result<(), InvalidQueue> {
        let field = |name: &str| format!("{key}.{name}");
        let check_text = |name: &str, text: &str| {
            check_id(text)
                .map_err(|why| InvalidQueue::new(&field(name), format!("is not valid: {why}")))
        };
        check_number(&field("until_seconds"), requirement.lapse().unwrap_or(0.0))?;
        check_number(&field("weight"), requirement.cost().unwrap_or(0.0))?;
        if let Some((name, default)) = requirement.tag() {
            check_text("key", name)?;
            (default.into_iter().flat_map(|it| it.iter()))
                .try_for_each(|text| check_text("default", text))?;
        }
        match requirement {
            Requirement::Same {
                default: Some(default),
                ..
            } => ensure(default.len() == 1, &field("default"), || "must be one text"),
            Requirement::Within {
                key,
                limit,
                default,
                ..
            } => {
                check_text("key", key)?;
                ensure(
                    default.is_none_or(f64::is_finite),
                    &field("default"),
                    || "must be a finite number",
                )?;
                limit.validate(&field("limit"))
            }
            Requirement::Count {
                value,
                min,
                max,
                per,
                ..
            } => {
                check_text("value", value)?;
                ensure(*min > 0 || max.is_some(), key, || "needs a min or a max")?;
                let seats = match per {
                    Scope::Match => self.players(),
                    Scope::Team => self.team_shapes().map(|team| team.size).min().unwrap_or(0),
                };
                let most = max.unwrap_or(seats).min(seats);
                ensure(*min <= most, &field("min"), || {
                    format!("can never be met, by its max or the seats; lower it to {most} or less")
                })
            }
            Requirement::AnyOf(list) | Requirement::AllOf(list) => {
                ensure(
                    !list.of.is_empty(),
                    key,
                    || "lists no requirement; add one, or remove it",
                )?;
                list.of.iter().try_for_each(|part| {
                    ensure(part.cost().is_none(), key, || {
                        format!("has a weight on its part {part}; weigh the whole, or list that part by itself")
                    })?;
                    self.validate_requirement(key, part)
                })
            }
            _ => Ok(()),
        }
    }

    /// Adds the parts of `requirement` that every match must meet, however long it has waited.
    fn collect_lasting<'a>(
        &self,
        requirement: &'a Requirement,
        lasting: &mut Vec<&'a Requirement>,
    ) {
        let lapses = requirement
            .lapse()
            .is_some_and(|at| at <= self.timeout_seconds);
        match requirement {
            _ if lapses || requirement.cost().is_some() => {}
            Requirement::AllOf(list) => {
                (list.of.iter()).for_each(|part| self.collect_lasting(part, lasting))
            }
            _ => lasting.push(requirement),
        }
    }

    /// Whether no match can meet both.
    fn contradict(&self, first: &Requirement, second: &Requirement) -> bool {
        use Requirement::{Count, Distinct, Same, Shared};
        let teams = || self.team_shapes().take(self.fewest_teams());
        let fewest_players = |scope| match scope {
            Scope::Match => teams().map(|team| team.min_size).sum(),
            Scope::Team => teams().map(|team| team.min_size).max().unwrap_or(0),
        };
        let narrower = if first.scope() == second.scope() {
            first.scope()
        } else {
            Scope::Team
        };
        let rules_out = |a: &Requirement, b: &Requirement| {
            // The players that a `min` of `b` asks for, within the scope of `a`.
            let asked = |min: usize| match (a.scope(), b.scope()) {
                (Scope::Match, Scope::Team) => min * teams().count(),
                (Scope::Team, Scope::Match) => min.div_ceil(self.team_shapes().count()),
                _ => min,
            };
            match (a, b) {
                (Distinct { .. }, Same { .. } | Shared { .. }) => fewest_players(narrower) > 1,
                (Distinct { .. }, Count { min, .. }) => asked(*min) > 1,
                (
                    Count {
                        value,
                        max: Some(max),
                        ..
                    },
                    Count {
                        value: other, min, ..
                    },
                ) => value == other && asked(*min) > *max,
                _ => false,
            }
        };
        let key = |requirement: &'_ Requirement| requirement.tag().map(|tag| tag.0.to_owned());
        key(first) == key(second) && (rules_out(first, second) || rules_out(second, first))
    }
}

/// Checks the keys that a queue and a side both have. `prefix` leads to them.
fn validate_team(
    prefix: &str,
    size: usize,
    min_size: Option<usize>,
    roles: &BTreeMap<PlayerRole, usize>,
) -> Result<(), InvalidQueue> {
    let key = |name: &str| format!("{prefix}{name}");
    ensure(size > 0, &key("team_size"), || "must be 1 or more")?;
    ensure(size <= Queue::MAX_TEAM_SIZE, &key("team_size"), || {
        format!("must be at most {}", Queue::MAX_TEAM_SIZE)
    })?;
    ensure(
        (1..=size).contains(&min_size.unwrap_or(size)),
        &key("min_team_size"),
        || format!("must be from 1 to the team_size of {size}"),
    )?;
    if let Some((role, _)) = roles.iter().find(|pair| *pair.1 == 0) {
        let fix = format!("gives `{role}` no seat; give it one, or remove it");
        return Err(InvalidQueue::new(&key("roles"), fix));
    }
    let seats = roles
        .values()
        .fold(0_usize, |sum, &seats| sum.saturating_add(seats));
    ensure(roles.is_empty() || seats == size, &key("roles"), || {
        format!("add up to {seats} seats; make them add up to the team_size of {size}")
    })
}
