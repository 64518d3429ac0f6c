//! Runs a queue's search on a thread of its own, and keeps it in step with the coordinator.

use std::{
    collections::VecDeque,
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use tracing::error;
use uuid::Uuid;

use super::proposal::{Proposal, open_match};
use crate::{
    NodeId, Printable, Timestamp,
    matchmaking::{
        Grouping, InvalidParty, Match, Outlook, Party, Queue, ScoreError, Scorer, Search, Team,
        TicketId, match_record::MatchRecord, metrics, scorers::InstalledScorer,
    },
    stream::ThreadJob,
};

/// The longest that a pass waits for a rush of tickets to be taken in.
const MAX_HOLD: Duration = Duration::from_secs(1);

/// A change for the search to make before its next pass.
pub(super) enum SearchChange {
    Insert(u64, Arc<Party>, Timestamp),
    Remove(u64),
    /// Offers the empty seats of a match that is being played.
    OpenMatch(u64, Box<MatchRecord>),
    CloseMatch(u64),
    /// Tells who has met whom, so that a rematch can be priced.
    MatchStarted(Arc<Match>),
    /// Asks what a ticket can expect, on behalf of a node.
    AskOutlook(u64, NodeId),
    /// The same, for an operator's question.
    Explain(u64, Uuid, TicketId),
}

/// What the search has found. Its tickets may have changed meanwhile.
pub(super) enum Finding {
    Match(Proposal),
    /// Newcomers for the open match with this key.
    Backfill(u64, Proposal),
    /// The queue's settings could never match this ticket.
    Unfit(u64, InvalidParty),
    /// Under these settings, which have drained regions, the ticket has no region.
    NoRegionLeft(u64, Arc<Queue>),
    Outlook(u64, NodeId, Outlook),
    Explanation(Uuid, TicketId, Option<Outlook>),
}

/// What one job is to do.
pub(super) struct PassInput {
    pub queue: Arc<Queue>,
    pub changes: Vec<SearchChange>,
    pub now: Timestamp,
    pub scorer: Option<Arc<InstalledScorer>>,
    pub allocates: bool,
    /// Whether matches may be looked for. The search takes in its changes either way.
    pub may_match: bool,
}

#[derive(Default)]
pub(super) struct Passes {
    pub findings: VecDeque<Finding>,
    pub next_pass: Option<Timestamp>,
    /// It is away while a job runs.
    search: Option<Box<Search>>,
    job: ThreadJob<PassOutput>,
    /// The scorer of the last job.
    scorer: Option<Arc<InstalledScorer>>,
    /// Since when passes have been held back for a rush.
    held_since: Option<Timestamp>,
    /// Whether the operator has heard that this scorer fails.
    failure_told: bool,
}

struct PassOutput {
    search: Box<Search>,
    findings: VecDeque<Finding>,
    next_pass: Option<Timestamp>,
    failure: Option<ScoreError>,
}

impl Passes {
    /// Whether a job may start. Findings are acted on first, which bounds them.
    pub fn is_ready(&self) -> bool {
        self.job.is_idle() && self.findings.is_empty()
    }

    /// Starts a job if there is anything to do. In a rush more tickets are on their way, and a
    /// pass that sees them all makes better matches.
    pub fn start(&mut self, input: PassInput, in_rush: bool, lockstep: bool) {
        self.held_since = in_rush.then(|| self.held_since.unwrap_or(input.now));
        let holds = self.held_since.is_some_and(|at| input.now - at < MAX_HOLD);
        let may_pass = !holds && input.may_match;
        if !holds {
            self.held_since = None;
        }
        let due = may_pass && self.next_pass.is_some_and(|at| at <= input.now);
        let rescored =
            self.scorer.as_ref().map(Arc::as_ptr) != input.scorer.as_ref().map(Arc::as_ptr);
        let outdated = self
            .search
            .as_ref()
            .is_some_and(|it| rescored || *it.queue() != *input.queue);
        if due || !input.changes.is_empty() || outdated {
            let search = self.search.take();
            self.failure_told &= !rescored;
            let replaced = mem::replace(&mut self.scorer, input.scorer.clone());
            self.job = ThreadJob::start(lockstep, move || {
                // Freeing a compiled module takes time too.
                drop(replaced);
                run_job(search, input, outdated, may_pass)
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
            metrics::scorer_failed(&queue.id);
            if !mem::replace(&mut self.failure_told, true) {
                let cause = failure.to_string();
                error!(queue = %queue.id, "the scorer failed: {}", Printable(&cause));
            }
        }
        (self.findings, self.next_pass) = (outcome.findings, outcome.next_pass);
        self.search = Some(outcome.search);
    }
}

fn run_job(
    search: Option<Box<Search>>,
    mut input: PassInput,
    outdated: bool,
    may_pass: bool,
) -> PassOutput {
    const CHECKED: &str = "a queue is checked before it is put in force";
    let (queue, now) = (&*input.queue, input.now);
    let mut search = search.unwrap_or_else(|| Box::new(Search::new(queue.clone()).expect(CHECKED)));
    let mut findings = VecDeque::new();
    let searched = input.queue.clone();
    let refused = |key, why| match why {
        InvalidParty::NoUsableRegion if !searched.drained_regions.is_empty() => {
            Finding::NoRegionLeft(key, searched.clone())
        }
        why => Finding::Unfit(key, why),
    };
    // This also has every ticket looked at again, which a new scorer needs.
    if outdated {
        let unfit = search.set_queue(queue.clone()).expect(CHECKED).into_iter();
        findings.extend(unfit.map(|(key, why)| refused(key, why)));
    }
    for change in mem::take(&mut input.changes) {
        findings.extend(match change {
            SearchChange::Insert(key, party, since) => {
                let unfit = search.insert(key, party, since).err();
                unfit.map(|why| refused(key, why))
            }
            SearchChange::Remove(key) => {
                search.remove_at(key, now);
                None
            }
            SearchChange::OpenMatch(key, record) => {
                search.open_match(key, open_match(&record));
                None
            }
            SearchChange::CloseMatch(key) => {
                search.close_match(key);
                None
            }
            SearchChange::MatchStarted(game) => {
                let teams = game.teams.iter().map(Team::players);
                search.record_match(teams.map(|players| players.map(|player| &player.id)));
                None
            }
            SearchChange::AskOutlook(key, by) => {
                let outlook = search.outlook(key, now);
                outlook.map(|outlook| Finding::Outlook(key, by, outlook))
            }
            SearchChange::Explain(key, question, id) => {
                Some(Finding::Explanation(question, id, search.outlook(key, now)))
            }
        });
    }
    let mut failure = None;
    if may_pass && search.next_pass().is_some_and(|at| at <= now) {
        let start = Instant::now();
        let mut scorer = input.scorer.as_ref().map(|set| set.scorer.lock());
        let pass = search.pass(now, scorer.as_mut().map(|it| &mut ***it as &mut dyn Scorer));
        metrics::passed(&queue.id, start.elapsed());
        failure = pass.failure;
        findings.extend(pass.matches.into_iter().map(|grouping| {
            let mut proposal = propose(grouping, &input);
            if input.allocates {
                proposal.other_regions = proposal.grouping.other_regions(queue);
            }
            Finding::Match(proposal)
        }));
        let backfills = pass.backfills.into_iter();
        findings
            .extend(backfills.map(|it| Finding::Backfill(it.key, propose(it.newcomers, &input))));
    }
    PassOutput {
        next_pass: search.next_pass(),
        search,
        findings,
        failure,
    }
}

fn propose(grouping: Grouping, input: &PassInput) -> Proposal {
    let scorer = grouping.quality.and(input.scorer.as_ref());
    Proposal {
        queue: input.queue.clone(),
        other_regions: Vec::new(),
        scored_by: scorer.map(|scorer| scorer.label.clone()),
        grouping,
    }
}
