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
        let has_roles = || queue.team_shapes().any(|team| !team.roles.is_empty());
        Self {
            name: queue.ladder_id().clone(),
            role: role
                .filter(|_| queue.rating.per_role && has_roles())
                .cloned(),
        }
    }

    /// The ladders whose ratings a queue matches a player by, that of their first role first.
    pub fn for_search<'a>(queue: &'a Queue, player: &'a Member) -> impl Iterator<Item = Self> + 'a {
        let others = player
            .roles
            .iter()
            .skip(1)
            .filter(|_| queue.rating.per_role);
        let roles = [player.roles.first()].into_iter().chain(others.map(Some));
        roles.map(|role| Self::of(queue, role))
    }
}
