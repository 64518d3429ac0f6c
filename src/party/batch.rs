//! Saves and loads for many players, in one transaction.

use std::{collections::BTreeMap, mem};

use bevy_ecs::prelude::*;
use foldhash::HashMap;

use super::{
    records::{LEDGER, LedgerEntry, SAVES, Save, WRITERS, Writer},
    trainer::Origin,
};
use crate::{
    player::PlayerId,
    store::{Changes, NodeId, Record, Session, StoreError, Transaction},
    trade::Receipt,
};

#[derive(Default)]
pub(super) struct Batch {
    saves: BTreeMap<Writer, Snapshot>,
    /// Loads run after the saves, so a player who leaves and comes back gets their latest save.
    pub loads: BTreeMap<Entity, PlayerId>,
}

pub(super) struct Snapshot {
    pub entity: Entity,
    pub origin: Origin,
    pub save: Save,
    pub ledger: Vec<(u64, LedgerEntry)>,
    pub receipt: Option<Receipt>,
}

pub(super) struct BatchResult {
    pub node: NodeId,
    /// The players whose save another writer has replaced. Nothing of theirs was written.
    pub replaced: Vec<(Entity, Writer)>,
    pub loaded: Vec<(Entity, PlayerId, Record<Save>)>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.saves.is_empty() && self.loads.is_empty()
    }

    /// Adds a snapshot in place of its writer's earlier one.
    pub fn add(&mut self, mut snapshot: Snapshot) {
        if let Some(mut earlier) = self.saves.remove(&snapshot.origin.writer) {
            snapshot.ledger.append(&mut earlier.ledger);
        }
        self.saves.insert(snapshot.origin.writer, snapshot);
    }

    pub fn append(&mut self, later: Self) {
        later
            .saves
            .into_values()
            .for_each(|snapshot| self.add(snapshot));
        self.loads.extend(later.loads);
    }

    /// Commits, and confirms the receipts of what was saved. After a failure it can be run again.
    pub fn run(&mut self, session: &mut Session) -> Result<BatchResult, StoreError> {
        let node = session.node()?;
        let work = |tx: &mut Transaction| Ok((self.save(tx)?, self.load(tx)?));
        let (replaced, loaded) = if self.saves.is_empty() {
            session.read(work)
        } else {
            session.write(work)
        }?;
        for (writer, snapshot) in mem::take(&mut self.saves) {
            if let Some(receipt) = snapshot
                .receipt
                .filter(|_| !replaced.contains(&(snapshot.entity, writer)))
            {
                receipt.confirm();
            }
        }
        Ok(BatchResult {
            node,
            replaced,
            loaded,
        })
    }

    /// Each save is a compare-and-set, so it has one writer and never goes backwards.
    fn save(&self, tx: &mut Transaction) -> Result<Vec<(Entity, Writer)>, StoreError> {
        let writers = tx.get(
            &WRITERS,
            self.saves.values().map(|snapshot| &snapshot.origin.player),
        )?;
        let mut writers: HashMap<_, _> = writers
            .into_iter()
            .map(|row| (row.key, (row.version, row.value.writer)))
            .collect();
        let mut changes = Changes::default();
        let mut replaced = Vec::new();
        for Snapshot {
            entity,
            origin,
            save,
            ledger,
            ..
        } in self.saves.values()
        {
            let (version, writer) = writers.entry(origin.player.to_string()).or_default();
            if !origin.is_current(*version, *writer) {
                replaced.push((*entity, origin.writer));
                continue;
            }
            match *version {
                0 => changes.insert(&SAVES, &origin.player, 1, save),
                old => changes.update(&SAVES, &origin.player, old, save),
            }
            (*version, *writer) = (*version + 1, origin.writer);
            let Writer(node, load) = origin.writer;
            for (number, entry) in ledger {
                changes.put(
                    &LEDGER,
                    format_args!("{node}.{load}.{number}"),
                    &(origin.player.clone(), entry.clone()),
                );
            }
        }
        tx.apply(changes)?;
        Ok(replaced)
    }

    fn load(
        &self,
        tx: &mut Transaction,
    ) -> Result<Vec<(Entity, PlayerId, Record<Save>)>, StoreError> {
        let stored = tx.get(&SAVES, self.loads.values())?;
        let stored: HashMap<_, _> = stored.iter().map(|row| (row.key.as_str(), row)).collect();
        let load = |(entity, player): (&Entity, &PlayerId)| {
            let new = || Record {
                key: player.to_string(),
                version: 0,
                value: Save::default(),
            };
            let record = stored
                .get(player.as_str())
                .map_or_else(new, |row| Record::clone(row));
            (*entity, player.clone(), record)
        };
        Ok(self.loads.iter().map(load).collect())
    }
}
