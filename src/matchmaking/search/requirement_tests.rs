//! Decides how each of a queue's requirements is tested. Most need not read the players' tags.

use crate::matchmaking::{Queue, Requirement, Scope};

/// Indexes into the queue's `require`.
#[derive(Clone, Debug, Default)]
pub(super) struct RequirementTests {
    /// The `Same` requirements that bind every match, and so divide the queue.
    pub dividing: Vec<usize>,
    /// The first other hard `Shared` or `Same`, whose values each ticket has as bits.
    pub marked: Option<usize>,
    /// The longest wait at which the marked one lapses.
    pub marked_until: f32,
    /// Whether the marked one is the only `Shared` one, so that its bits tell what a match chooses.
    pub marks_tell_choice: bool,
    /// The rest, of those that the choice of teams cannot change.
    pub over_match: Vec<usize>,
    /// Those that it can change.
    pub over_teams: Vec<usize>,
}

impl From<&Queue> for RequirementTests {
    fn from(queue: &Queue) -> Self {
        let mut tests = Self::default();
        for (index, requirement) in queue.require.iter().enumerate() {
            let until = requirement.lapse().unwrap_or(f64::INFINITY);
            let mut parts = Requirement::with_parts(std::slice::from_ref(requirement));
            match requirement {
                _ if parts.any(|part| part.scope() == Scope::Team) => tests.over_teams.push(index),
                Requirement::Same { weight: None, .. } if until > queue.timeout_seconds => {
                    tests.dividing.push(index);
                }
                Requirement::Same { weight: None, .. }
                | Requirement::Shared { weight: None, .. }
                    if tests.marked.is_none() =>
                {
                    (tests.marked, tests.marked_until) = (Some(index), until as f32);
                }
                _ => tests.over_match.push(index),
            }
        }
        let is_shared = |it: &&Requirement| matches!(it, Requirement::Shared { .. });
        tests.marks_tell_choice = tests
            .marked
            .is_some_and(|index| is_shared(&&queue.require[index]))
            && Requirement::with_parts(&queue.require)
                .filter(is_shared)
                .count()
                == 1;
        tests
    }
}

impl RequirementTests {
    /// Whether some requirement is tested on the players' own tags.
    pub fn reads_tags(&self) -> bool {
        !(self.over_match.is_empty() && self.over_teams.is_empty())
    }

    /// Whether tickets that share the marked `values` can meet at this longest wait.
    pub fn allows_values(&self, values: u64, wait: f32) -> bool {
        values != 0 || wait >= self.marked_until
    }
}
