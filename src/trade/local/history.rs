//! Reads a page of a player's history for the game, off the tick.

use std::{collections::VecDeque, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use crate::{
    clock::Alarm,
    notify::{Inbox, notify},
    player::{Player, PlayerId},
    store::{Store, StoreError, Transaction},
    stream::StoreJob,
    trade::{PastTrade, history::history_page, records::HISTORY},
};

/// Trading waits for the store meanwhile, so only this many pages are read at a time.
const PAGES_PER_JOB: usize = 8;
const MAX_WAITING: usize = 4096;

/// Asks for a player's decided deposits. Write it as a message, or trigger it, on any node. The
/// answer is a [`HistoryFound`].
#[derive(Message, Event, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FindHistory {
    /// The player's entity.
    pub player: Entity,
    /// How many of the newest to pass over.
    pub skip: usize,
    /// How many to give.
    pub length: usize,
}

impl FindHistory {
    /// The most deposits on one page. A longer page is cut to this.
    pub const MAX_PAGE: usize = 100;

    /// Asks for up to `length` deposits, after the newest `skip`.
    pub fn page(player: Entity, skip: usize, length: usize) -> Self {
        Self {
            player,
            skip,
            length,
        }
    }
}

/// The answer to a [`FindHistory`].
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct HistoryFound {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// How many of the newest were passed over.
    pub skipped: usize,
    /// The page, or why it could not be read.
    pub page: Result<HistoryPage, StoreError>,
}

/// Some of a player's decided deposits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistoryPage {
    /// Newest first. Do not show the result or the partner of one that [is secret](PastTrade::is_secret).
    pub trades: Vec<PastTrade>,
    /// How many the whole history has.
    pub total: usize,
}

impl HistoryPage {
    pub(crate) fn read(
        tx: &mut Transaction,
        player: &PlayerId,
        skip: usize,
        limit: usize,
    ) -> Result<Self, StoreError> {
        Ok(Self {
            trades: history_page(tx, player, skip, limit)?,
            total: tx.count_owned(&HISTORY, player.as_str())?,
        })
    }
}

type Lookup = (FindHistory, PlayerId);

#[derive(Resource, Default)]
struct Lookups {
    waiting: VecDeque<Lookup>,
    job: StoreJob<Vec<Lookup>, Vec<HistoryPage>>,
}

pub(super) fn register(app: &mut App) {
    Inbox::<FindHistory>::add_to(app);
    app.add_message::<HistoryFound>().init_resource::<Lookups>();
}

pub(in crate::trade) fn find_histories(world: &mut World) {
    if let Some((lookups, pages)) = world.resource_mut::<Lookups>().job.poll() {
        for (index, (request, _)) in lookups.into_iter().enumerate() {
            let page = pages.as_ref().map(|pages| pages[index].clone());
            answer(world, request, page.map_err(Clone::clone));
        }
    }
    for request in Inbox::<FindHistory>::take(world) {
        let player = world.get::<Player>(request.player).map(|it| it.0.clone());
        let waiting = &mut world.resource_mut::<Lookups>().into_inner().waiting;
        let why_not = match player {
            None => "the entity is no player",
            Some(_) if waiting.len() >= MAX_WAITING => "too many lookups wait",
            Some(player) => {
                waiting.push_back((request, player));
                continue;
            }
        };
        answer(world, request, Err(StoreError::Unavailable(why_not.into())));
    }
    if !world.resource::<Lookups>().waiting.is_empty() {
        world.resource_mut::<Alarm>().unfinished = true;
        world
            .resource_scope(|world, lookups| start_job(Mut::into_inner(lookups), world.resource()));
    }
}

fn start_job(Lookups { waiting, job }: &mut Lookups, store: &Store) {
    if job.is_due(store, Duration::ZERO) {
        let next = waiting.drain(..waiting.len().min(PAGES_PER_JOB));
        job.start(store, next.collect(), |lookups, session| {
            session.read(|tx| lookups.iter().map(|it| read_page(tx, it)).collect())
        });
    }
}

fn read_page(tx: &mut Transaction, (request, player): &Lookup) -> Result<HistoryPage, StoreError> {
    let length = request.length.min(FindHistory::MAX_PAGE);
    // The database counts in signed numbers.
    let skip = request.skip.min(u32::MAX as usize);
    HistoryPage::read(tx, player, skip, length)
}

fn answer(world: &mut World, request: FindHistory, page: Result<HistoryPage, StoreError>) {
    let (player, skipped) = (request.player, request.skip);
    notify(
        world,
        HistoryFound {
            player,
            skipped,
            page,
        },
    );
}
