//! Counts every Pokemon where it is held, by identity.

use std::{collections::BTreeMap, mem};

use smallvec::SmallVec;

use super::{
    finding::{Finding, Place},
    replay::{Fingerprint, GameRecord, LiveTicket, Replay, TicketSetHash, Trace},
    report::{Report, SavedHoldings},
};
use crate::{
    party::records::{LEDGER, LedgerEntry, SAVES},
    player::PlayerId,
    pokemon::PokemonId,
    store::{Record, StoreError, Transaction},
    trade::{
        ClaimTicketId, OfferId, PlayerRecords,
        records::{ACCEPTED, HISTORY, LIVE, OFFER_IDS, POOLED},
    },
};

type Result<T> = std::result::Result<T, StoreError>;

#[derive(Default)]
pub(super) struct Count {
    replay: Replay,
    held: BTreeMap<PokemonId, SmallVec<[Place; 1]>>,
    /// Live tickets that no save has listed yet.
    unlisted: BTreeMap<ClaimTicketId, LiveTicket>,
    /// Tickets in saves that are not live, with their offers.
    not_live: Vec<(ClaimTicketId, PokemonId, Place)>,
    /// The offer ids in saves, with what they were swapped for.
    saved_offers: Vec<(OfferId, PlayerId, PokemonId)>,
    revisions: BTreeMap<PlayerId, u64>,
    game_records: BTreeMap<PokemonId, GameRecord>,
    /// Whether the players' side is known too.
    has_saves: bool,
    /// Whether that includes a remote game's saves, which only its operator can pass.
    has_remote_saves: bool,
    report: Report,
}

impl Count {
    /// Reads the live tables, and notes where they differ from what the events imply.
    pub fn of_live_tables(tx: &mut Transaction, replay: Replay) -> Result<Self> {
        let mut count = Self {
            replay,
            ..Self::default()
        };
        count.read_tickets(tx)?;
        count.read_pools(tx)?;

        let mut recorded = count.replay.progress.forgotten;
        tx.scan(&HISTORY, |record| recorded.add(record.key))?;
        if recorded != count.replay.progress.decided {
            let (recorded, decided) = (recorded.count, count.replay.progress.decided.count);
            count.mismatch(format!(
                "the {recorded} tickets in the history are not the {decided} that were decided"
            ));
        }
        count.read_offer_ids(tx)?;
        Ok(count)
    }

    fn read_offer_ids(&mut self, tx: &mut Transaction) -> Result<()> {
        let (mut recorded, taken) = (TicketSetHash::default(), self.replay.progress.offer_ids);
        tx.scan(&OFFER_IDS, |row| {
            if let Some(offer) = row.value.offer() {
                recorded.add_offer(&row.key, offer.ticket);
            }
        })?;
        if recorded != taken {
            let (recorded, taken) = (recorded.count, taken.count);
            self.mismatch(format!(
                "the {recorded} offer ids on record are not the {taken} that were used"
            ));
        }
        Ok(())
    }

    fn read_tickets(&mut self, tx: &mut Transaction) -> Result<()> {
        tx.scan(
            &LIVE,
            |Record {
                 key,
                 version,
                 value,
             }| {
                let entry = LiveTicket::new(&value);
                let is_filed_right = key == entry.ticket.to_string() && version == value.version();
                if self.replay.entries.remove(&entry.ticket).as_ref() != Some(&entry)
                    || !is_filed_right
                {
                    let (pokemon, place) = (&entry.pokemon, entry.place());
                    self.mismatch(format!("{pokemon} in {place} is not as the events left it"));
                }
                self.report.live_tickets += 1;
                self.unlisted.insert(entry.ticket, entry);
            },
        )?;
        for entry in mem::take(&mut self.replay.entries).into_values() {
            self.absent(&entry.pokemon, &entry.place());
        }
        Ok(())
    }

    fn read_pools(&mut self, tx: &mut Transaction) -> Result<()> {
        tx.scan(&POOLED, |Record { key, value, .. }| {
            let (id, place) = (&value.pokemon.id, Place::Pool(value.pool));
            let trace = self.replay.traces.get_mut(id);
            let expected = trace.and_then(|trace| trace.escrow.take());
            if expected != Some((place.clone(), Fingerprint::of(&value.pokemon)))
                || key != id.as_str()
            {
                self.mismatch(format!("{id} in {place} is not as the events left it"));
            }
            self.hold(id.clone(), place);
        })?;
        let left = self.replay.traces.values_mut();
        let left = Vec::from_iter(left.filter_map(|t| Some((t.escrow.take()?.0, t.id.clone()))));
        for (place, id) in left
            .iter()
            .filter(|(place, _)| matches!(place, Place::Pool(_)))
        {
            self.absent(id, place);
        }
        Ok(())
    }

    pub fn count_bundled_saves(&mut self, tx: &mut Transaction) -> Result<()> {
        tx.scan(
            &LEDGER,
            |Record {
                 value: (player, entry),
                 ..
             }| match entry {
                LedgerEntry::Created(id) => self.game_record(id, &player).created += 1,
                LedgerEntry::Released(id) => self.game_record(id, &player).released += 1,
            },
        )?;
        tx.scan(
            &SAVES,
            |Record {
                 key, value: save, ..
             }| match PlayerId::new(&key) {
                Ok(player) => {
                    let pokemon = save
                        .party
                        .iter()
                        .chain(&*save.pc)
                        .map(|pokemon| pokemon.id.clone());
                    self.count_save(SavedHoldings::new(player, pokemon, save.tickets));
                }
                Err(error) => self.mismatch(format!("a save is filed under {key:?}, but {error}")),
            },
        )?;
        self.has_saves = self.report.saves > 0 || !self.game_records.is_empty();
        Ok(())
    }

    pub fn count_saves(&mut self, saves: impl Iterator<Item = SavedHoldings>) {
        (self.has_saves, self.has_remote_saves) = (true, true);
        saves.for_each(|save| self.count_save(save));
    }

    fn count_save(&mut self, save: SavedHoldings) {
        let SavedHoldings {
            player,
            pokemon,
            tickets,
            offers,
            released,
        } = save;
        self.report.saves += 1;
        let place = Place::Save(player.clone());
        pokemon
            .into_iter()
            .for_each(|id| self.hold(id, place.clone()));
        released
            .into_iter()
            .for_each(|id| self.game_record(id, &player).released += 1);
        for ticket in tickets.iter() {
            let place = Place::Ticket(player.clone(), ticket.id);
            match self.unlisted.remove(&ticket.id) {
                Some(entry) => self.hold(entry.pokemon, place),
                None => self
                    .not_live
                    .push((ticket.id, ticket.pokemon.id.clone(), place)),
            }
        }
        let offers = offers.into_iter();
        (self.saved_offers).extend(offers.map(|(id, pokemon)| (id, player.clone(), pokemon)));
        // A player can have a bundled save and a remote one.
        let revision = self.revisions.entry(player).or_default();
        *revision = tickets.revision().max(*revision);
    }

    pub fn finish(mut self, tx: &mut Transaction) -> Result<Report> {
        self.count_unsubmitted(tx)?;
        self.count_saved_offers(tx)?;
        self.allow_accepted_rollbacks(tx)?;
        self.count_unlisted();

        let Replay {
            traces,
            progress,
            mut findings,
            ..
        } = self.replay;
        for (id, places) in &self.held {
            if places.len() > traces.get(id).map_or(1, |trace| trace.copies.max(1)) as usize {
                let (pokemon, places) = (id.clone(), places.to_vec());
                findings.push(Finding::Copied { pokemon, places });
            }
        }
        let can_be_missed = |trace: &Trace| match trace.is_remote {
            true => self.has_remote_saves,
            false => self.has_saves,
        };
        for (pokemon, trace) in traces.into_iter().filter(|(_, trace)| can_be_missed(trace)) {
            let went_with_its_owner = matches!(&trace.last_seen,
                Place::Save(player) | Place::Ticket(player, _) if progress.removed.contains(player));
            let game = self.game_records.get(&pokemon).copied().unwrap_or_default();
            let is_due = game.leaves_any(trace.copies);
            if is_due && !self.held.contains_key(&pokemon) && !went_with_its_owner {
                let last_seen = trace.last_seen;
                findings.push(Finding::Lost { pokemon, last_seen });
            }
        }
        let pokemon = self.held.len() as u64;
        Ok(Report {
            findings,
            pokemon,
            ..self.report
        })
    }

    /// A ticket that the plugin has never decided is worth its offer. A spent one is worth nothing.
    fn count_unsubmitted(&mut self, tx: &mut Transaction) -> Result<()> {
        let decided = tx.get(&HISTORY, self.not_live.iter().map(|(ticket, ..)| ticket))?;
        for (ticket, offer, place) in mem::take(&mut self.not_live) {
            if decided
                .binary_search_by_key(&ticket, |r| r.value.ticket)
                .is_err()
            {
                self.hold(offer, place);
            }
        }
        Ok(())
    }

    /// An offer id is worth its ticket. Until it has one, or if it is another offer's, it is worth its offer.
    fn count_saved_offers(&mut self, tx: &mut Transaction) -> Result<()> {
        let rows = tx.get(&OFFER_IDS, self.saved_offers.iter().map(|(id, ..)| id))?;
        for (id, player, pokemon) in mem::take(&mut self.saved_offers) {
            let found = rows.binary_search_by_key(&id.as_str(), |row| &row.key);
            let record = found.ok().and_then(|index| rows[index].value.offer());
            match record.filter(|it| it.player == player && it.pokemon == pokemon) {
                None => self.hold(pokemon, Place::Save(player)),
                Some(record) => {
                    if let Some(entry) = self.unlisted.remove(&record.ticket) {
                        self.hold(entry.pokemon, Place::Ticket(player, entry.ticket));
                    }
                }
            }
        }
        Ok(())
    }

    /// An accepted rollback is written off at its player's next login. It is no finding meanwhile.
    fn allow_accepted_rollbacks(&mut self, tx: &mut Transaction) -> Result<()> {
        for accepted in tx.all(&ACCEPTED)? {
            let player = &accepted.save.player;
            if let Some(&revision) = self.revisions.get(player)
                && let Some(write_off) =
                    PlayerRecords::read(tx, player)?.accepted_write_off(revision)
            {
                self.replay.allow_copies_and_losses(&write_off);
                for ticket in &write_off.voided {
                    self.unlisted.remove(ticket);
                }
            }
        }
        Ok(())
    }

    fn count_unlisted(&mut self) {
        for entry in mem::take(&mut self.unlisted).into_values() {
            let place = entry.place();
            let has_saves = match entry.offer {
                Some(_) => self.has_remote_saves,
                None => self.has_saves,
            };
            let is_redeemed = if has_saves && entry.offer.is_some() {
                // A remote save has no revision. If it never got the result, that shows as a loss.
                self.revisions.contains_key(&entry.player)
            } else if has_saves {
                self.revisions.get(&entry.player) > Some(&entry.revision)
            } else {
                // With no save to ask, a later move shows that the result was collected.
                let trace = self.replay.traces.get(&entry.pokemon);
                trace.is_none_or(|trace| trace.last_seen != place)
            };
            if entry.ready && is_redeemed {
                continue;
            }
            if has_saves {
                let (pokemon, place) = (entry.pokemon.clone(), place.clone());
                self.replay
                    .findings
                    .push(Finding::Stranded { pokemon, place });
            }
            self.hold(entry.pokemon, place);
        }
    }

    fn game_record(&mut self, pokemon: PokemonId, player: &PlayerId) -> &mut GameRecord {
        self.replay.trace(&pokemon, Place::Save(player.clone()));
        self.game_records.entry(pokemon).or_default()
    }

    fn hold(&mut self, pokemon: PokemonId, place: Place) {
        self.held.entry(pokemon).or_default().push(place);
    }

    fn absent(&mut self, pokemon: &PokemonId, place: &Place) {
        self.mismatch(format!(
            "the events leave {pokemon} in {place}, but it is not there"
        ));
    }

    fn mismatch(&mut self, detail: String) {
        self.replay.findings.push(Finding::Mismatch { detail });
    }
}
