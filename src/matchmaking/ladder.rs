//! A ladder: the set of ratings that one or more queues keep.

use super::{Member, PlayerRole, Queue, QueueId};

/// The name of a ladder. Where a player has a rating for each role, each role is one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ladder {
    pub name: QueueId,
    pub role: Option<PlayerRole>,
}

impl Ladder {
    /// The ladder on which a queue rates a player in this role.
    pub fn of(queue: &Queue, role: Option<&PlayerRole>) -> Self {
        Self {
            name: queue.ladder_id().clone(),
            role: role.filter(|_| queue.rating.per_role).cloned(),
        }
    }

    /// The ladders whose ratings a queue matches a player by, that of their first role first.
    pub fn for_search<'a>(queue: &'a Queue, player: &'a Member) -> impl Iterator<Item = Self> + 'a {
        let is_by_role =
            queue.rating.per_role && queue.team_shapes().any(|it| !it.roles.is_empty());
        let roles = if is_by_role { &player.roles[..] } else { &[] };
        let roles = [roles.first()]
            .into_iter()
            .chain(roles.iter().skip(1).map(Some));
        roles.map(|role| Self::of(queue, role))
    }

    /// Whether a queue could rate anyone on it. A request can name any role.
    pub fn is_used_by(&self, queue: &Queue) -> bool {
        let has = |role| {
            queue
                .team_shapes()
                .any(|team| team.roles.contains_key(role))
        };
        self.role.as_ref().is_none_or(has)
    }
}
