//! Reads a file of tickets, cancels and leavers, one JSON object a line.

use std::{
    collections::HashSet,
    io::{self, Read},
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use bevy_wonder::{
    PlayerId,
    bounded::SizeLimit,
    matchmaking::{
        Attributes, InputDevice, Member, Party, Platform, Roles, RoundTrips, Tags, TicketId,
    },
};
use foldhash::HashMap;
use serde::Deserialize;

use crate::lines::{Lines, parse_object, to_utf8};

/// This leaves room for several million tickets, all of which are held in memory.
const TICKET_FILE: SizeLimit = SizeLimit::new("a file of tickets", 2 << 30);
const MAX_LINE_BYTES: usize = 1 << 20;
/// This allows seconds since 1970, and refuses a time that is in milliseconds by mistake.
const MAX_SECONDS: f64 = 1e10;

/// A line of the file.
pub struct Entry {
    pub line: usize,
    /// When it happens, rounded to whole milliseconds.
    pub at: Duration,
    pub action: Action,
}

pub enum Action {
    Submit(TicketId, Arc<Party>),
    Cancel(TicketId),
    Leave(Vec<PlayerId>),
}

/// The lines in order of time.
pub fn read(path: &Path) -> anyhow::Result<Vec<Entry>> {
    let file = path.display();
    let input = open(path).with_context(|| format!("cannot read {file}"))?;
    let mut entries = Vec::new();
    for (line, text) in (1..).zip(Lines::new(to_utf8(input), MAX_LINE_BYTES)) {
        let place = || format!("{file}: line {line}");
        let text = text.with_context(place)?;
        if !text.trim().is_empty() {
            entries.push(parse(line, &text).with_context(place)?);
        }
    }
    check_ids(&entries).with_context(|| file.to_string())?;
    // A cancel may stand before its ticket in the file, even if both have one time.
    entries.sort_by_key(|entry| (entry.at, !matches!(entry.action, Action::Submit(..))));
    Ok(entries)
}

/// Checks that each ticket has its own id, and that the other lines name what the file has.
fn check_ids(entries: &[Entry]) -> anyhow::Result<()> {
    let (mut tickets, mut players) = (HashMap::default(), HashSet::new());
    let has_leavers = entries
        .iter()
        .any(|it| matches!(it.action, Action::Leave(_)));
    for entry in entries {
        if let Action::Submit(id, party) = &entry.action {
            if let Some(first) = tickets.insert(id, entry) {
                bail!(
                    "line {}: line {} has the id `{id}` already",
                    entry.line,
                    first.line
                );
            }
            players.extend(
                party
                    .players
                    .iter()
                    .filter(|_| has_leavers)
                    .map(|it| &it.id),
            );
        }
    }
    for &Entry {
        line,
        at,
        ref action,
    } in entries
    {
        match action {
            Action::Submit(..) => {}
            Action::Cancel(id) => {
                let ticket = tickets
                    .get(id)
                    .with_context(|| format!("line {line}: no ticket has the id `{id}`"))?;
                ensure!(
                    ticket.at <= at,
                    "line {line}: the ticket `{id}` only comes later, on line {}",
                    ticket.line
                );
            }
            Action::Leave(leavers) => {
                if let Some(unknown) = leavers.iter().find(|id| !players.contains(id)) {
                    bail!("line {line}: no ticket has the player `{unknown}`");
                }
            }
        }
    }
    Ok(())
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(TICKET_FILE.wrap(io::stdin())));
    }
    Ok(Box::new(TICKET_FILE.open(path)?))
}

fn parse(line: usize, text: &str) -> anyhow::Result<Entry> {
    let mut written: Line = parse_object(text, "ticket")?;
    ensure!(
        (0.0..=MAX_SECONDS).contains(&written.at),
        "`at` must be seconds, from 0 to {MAX_SECONDS}"
    );
    let at = Duration::from_millis((written.at * 1000.0).round() as u64);
    let is_ticket = written.id.is_some() || written.players.is_some();
    let action = match (written.cancel.take(), written.leaves.take(), is_ticket) {
        (None, None, _) => written.into_submit()?,
        (Some(ticket), None, false) => Action::Cancel(ticket),
        (None, Some(players), false) => Action::Leave(players),
        _ => bail!("a line is a ticket, or has `cancel`, or has `leaves`: give each its own line"),
    };
    Ok(Entry { line, at, action })
}

/// Unknown keys are refused, or a misspelt option would be dropped in silence.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    id: Option<TicketId>,
    at: f64,
    players: Option<Vec<Player>>,
    avoid: Option<Box<[PlayerId]>>,
    avoid_softly: Option<Box<[PlayerId]>>,
    avoid_as_teammates: Option<Box<[PlayerId]>>,
    max_party_size: Option<u8>,
    same_input_only: Option<bool>,
    same_platform_only: Option<bool>,
    cancel: Option<TicketId>,
    leaves: Option<Vec<PlayerId>>,
}

impl Line {
    fn into_submit(self) -> anyhow::Result<Action> {
        let id = self.id.context("missing field `id`")?;
        let players = self.players.context("missing field `players`")?;
        let mut party = Party::new(players.into_iter().map(Member::from));
        party.avoid = self.avoid.unwrap_or_default();
        party.avoid_softly = self.avoid_softly.unwrap_or_default();
        party.avoid_as_teammates = self.avoid_as_teammates.unwrap_or_default();
        party.max_party_size = self.max_party_size;
        party.same_input_only = self.same_input_only.unwrap_or_default();
        party.same_platform_only = self.same_platform_only.unwrap_or_default();
        Ok(Action::Submit(id, party.into()))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Player {
    id: PlayerId,
    mu: f64,
    sigma: f64,
    games: Option<u32>,
    input: Option<InputDevice>,
    platform: Option<Platform>,
    rtts: Option<RoundTrips>,
    attributes: Option<Attributes>,
    roles: Option<Roles>,
    role_mus: Option<Attributes>,
    tags: Option<Tags>,
}

impl From<Player> for Member {
    fn from(player: Player) -> Self {
        let mut member = Self::new(player.id, player.mu, player.sigma);
        member.games = player.games.unwrap_or_default();
        (member.input, member.platform) = (player.input, player.platform);
        member.rtts = player.rtts.unwrap_or(member.rtts);
        member.attributes = player.attributes.unwrap_or_default();
        member.roles = player.roles.unwrap_or_default();
        let role_mus = player.role_mus.iter().flat_map(Attributes::iter);
        member.role_mus = role_mus
            .map(|(role, mu)| (role.trim().to_lowercase(), mu))
            .collect();
        member.tags = player.tags.unwrap_or_default();
        member
    }
}
