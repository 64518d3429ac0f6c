//! Runs a queue's search off the tick, and keeps it in step with the coordinator.

use std::{
    collections::VecDeque,
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use tracing::error;

use super::{
    Grouping, InvalidParty, Outlook, Party, Placed, Queue, Rating, ScoreError, Scorer, Search,
    job::Job, meters, scorers::Installed,
};
use crate::{Printable, RegionId, Timestamp, store::Store};

/// The longest that a pass waits for a rush of tickets to be taken in.
const MAX_HOLD: Duration = Duration::from_secs(1);

/// A change for the search to make before its next pass.
pub(super) enum Order {
    Insert(u64, Arc<Party>, Timestamp),
    Remove(u64),
    Outlook(u64),
}

/// What the search has to say. Its tickets may have changed meanwhile.
pub(super) enum Finding {
    Match(Proposal),
    Unfit(u64, InvalidParty),
    Outlook(u64, Outlook),
}

pub(super) struct Proposal {
    pub grouping: Grouping,
    pub win_probabilities: Vec<f64>,
    pub other_regions: Vec<RegionId>,
    pub scored_by: Option<Arc<str>>,
}

/// What one job is to do.
pub(super) struct Brief {
    pub queue: Arc<Queue>,
    pub orders: Vec<Order>,
    pub now: Timestamp,
    pub scorer: Option<Arc<Installed>>,
    pub allocates: bool,
}

#[derive(Default)]
pub(super) struct Passes {
    pub findings: VecDeque<Finding>,
    pub next_pass: Option<Timestamp>,
    /// Away while a job runs.
    search: Option<Box<Search>>,
    job: Job<Outcome>,
    /// The scorer of the last job.
    scorer: Option<Arc<Installed>>,
    held_since: Option<Timestamp>,
    /// Whether the operator has heard that this scorer fails.
    failure_told: bool,
}

struct Outcome {
    search: Box<Search>,
    findings: VecDeque<Finding>,
    next_pass: Option<Timestamp>,
    failure: Option<ScoreError>,
}

impl Passes {
    /// Whether a job may start. Findings are settled first, which bounds them.
    pub fn is_ready(&self) -> bool {
        self.job.is_idle() && self.findings.is_empty()
    }

    /// Starts a job if there is anything to do. In a `rush` more tickets are on their way, and a
    /// pass that sees them all makes better matches.
    pub fn start(&mut self, store: &Store, brief: Brief, rush: bool) {
        self.held_since = rush.then(|| self.held_since.unwrap_or(brief.now));
        let holds = self.held_since.is_some_and(|at| brief.now - at < MAX_HOLD);
        let awaits_module = brief.queue.rules.module.is_some() && brief.scorer.is_none();
        let may_pass = !holds && !awaits_module;
        if !holds {
            self.held_since = None;
        }
        let due = may_pass && self.next_pass.is_some_and(|at| at <= brief.now);
        let rescored =
            self.scorer.as_ref().map(Arc::as_ptr) != brief.scorer.as_ref().map(Arc::as_ptr);
        let outdated = self
            .search
            .as_ref()
            .is_some_and(|it| rescored || *it.queue() != *brief.queue);
        if due || !brief.orders.is_empty() || outdated {
            let search = self.search.take();
            self.failure_told &= !rescored;
            let replaced = mem::replace(&mut self.scorer, brief.scorer.clone());
            self.job = Job::start(store, move || {
                // Freeing a compiled module takes time too.
                drop(replaced);
                work(search, brief, outdated, may_pass)
            });
        }
    }

    /// Takes in the outcome of the job, if it has ended.
    pub fn poll(&mut self) {
        let Some(outcome) = self.job.poll() else {
            return;
        };
        let queue = outcome.search.queue();
        // The sandbox reports on the modules that it runs.
        if let Some(failure) = outcome.failure.filter(|_| queue.rules.module.is_none()) {
            meters::scorer_failed(&queue.id);
            if !mem::replace(&mut self.failure_told, true) {
                let cause = failure.to_string();
                error!(queue = %queue.id, "the scorer failed: {}", Printable(&cause));
            }
        }
        (self.findings, self.next_pass) = (outcome.findings, outcome.next_pass);
        self.search = Some(outcome.search);
    }
}

fn work(search: Option<Box<Search>>, mut brief: Brief, outdated: bool, may_pass: bool) -> Outcome {
    const CHECKED: &str = "a queue is checked before it is put in force";
    let (queue, now) = (&*brief.queue, brief.now);
    let mut search = search.unwrap_or_else(|| Box::new(Search::new(queue.clone()).expect(CHECKED)));
    let mut findings = VecDeque::new();
    // This also has every ticket looked at again, which a new scorer needs.
    if outdated {
        let unfit = search.set_queue(queue.clone()).expect(CHECKED).into_iter();
        findings.extend(unfit.map(|(key, why)| Finding::Unfit(key, why)));
    }
    for order in mem::take(&mut brief.orders) {
        findings.extend(match order {
            Order::Insert(key, party, since) => {
                let unfit = search.insert(key, party, since).err();
                unfit.map(|why| Finding::Unfit(key, why))
            }
            Order::Remove(key) => {
                search.remove(key);
                None
            }
            Order::Outlook(key) => search.outlook(key, now).map(|it| Finding::Outlook(key, it)),
        });
    }
    let mut failure = None;
    if may_pass && search.next_pass().is_some_and(|at| at <= now) {
        let start = Instant::now();
        let mut scorer = brief.scorer.as_ref().map(|set| set.scorer.lock());
        let pass = search.pass(now, scorer.as_mut().map(|it| &mut ***it as &mut dyn Scorer));
        meters::passed(&queue.id, start.elapsed());
        failure = pass.failure;
        let proposals = pass.matches.into_iter().map(|it| propose(it, &brief));
        findings.extend(proposals.map(Finding::Match));
    }
    Outcome {
        next_pass: search.next_pass(),
        search,
        findings,
        failure,
    }
}

fn propose(grouping: Grouping, brief: &Brief) -> Proposal {
    let ratings = |team: &[Placed]| {
        let players = team.iter().flat_map(|ticket| &ticket.party.players);
        players.map(Rating::from).collect()
    };
    let teams: Vec<_> = grouping.teams().map(ratings).collect();
    let scorer = grouping.quality.and(brief.scorer.as_ref());
    Proposal {
        win_probabilities: brief.queue.rating.win_probabilities(&teams),
        other_regions: match brief.allocates {
            true => grouping.other_regions(&brief.queue),
            false => Vec::new(),
        },
        scored_by: scorer.map(|scorer| scorer.label.clone()),
        grouping,
    }
}
