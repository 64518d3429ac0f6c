//! What a game server is told of a match.

use std::collections::BTreeMap;

use crate::{
    handoff::{EmptySeat, Roster},
    matchmaking::{Match, Member, Team},
};

/// The most bytes of players' tags in a roster. With more, the desk would refuse it for its size,
/// so the tags of the last players are left out.
const MAX_TAG_BYTES: usize = 96 * 1024;

pub fn roster_of(game: &Match, revision: u64) -> Roster {
    let ids = |team: &Team| team.players().map(|player| player.id.clone()).collect();
    let teams = game.teams.iter().map(ids).collect();
    let mut roster = Roster::new(game.id, game.queue.as_str(), teams);
    (roster.revision, roster.chosen) = (revision, game.chosen.clone());
    let mut tag_bytes = 0;
    for (index, team) in (0..).zip(&game.teams) {
        roster
            .sides
            .extend(team.side.iter().map(ToString::to_string));
        roster
            .empty_seats
            .extend(team.empty_seats.iter().map(|role| EmptySeat {
                team: index,
                role: role.as_ref().map(ToString::to_string),
            }));
        for (player, role) in team.players_and_roles() {
            roster
                .roles
                .extend(role.map(|it| (player.id.clone(), it.to_string())));
            if !player.tags.is_empty() {
                let entry = (player.id.clone(), tags_of(player));
                tag_bytes += crate::store::to_json(&entry).len();
                roster
                    .tags
                    .extend((tag_bytes <= MAX_TAG_BYTES).then_some(entry));
            }
        }
    }
    roster
}

fn tags_of(player: &Member) -> BTreeMap<String, Vec<String>> {
    let tags = player.tags.iter();
    let tags =
        tags.map(|(key, values)| (key.into(), values.iter().map(ToString::to_string).collect()));
    tags.collect()
}
