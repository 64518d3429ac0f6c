//! `wonder admin`.

mod lists;
mod request;
mod tickets;

use std::{process::ExitCode, time::Duration};

use anyhow::anyhow;
use bevy_wonder::{
    Clock, PlayerId, PokemonId, Properties, PropertiesError, RegionId,
    inspect::{OpenTicket, QueueAction},
    matchmaking::{QueueId, TicketId},
    trade::{AdminAction, ChannelId, PoolFilter, PoolId},
};
use uuid::Uuid;

use self::request::Sending;
use crate::options::DatabaseOptions;

/// Inspect and change trading and matchmaking while servers run; each change is recorded with who made it
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: DatabaseOptions,
    #[command(flatten)]
    sending: Sending,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// List the trade entries that wait, oldest first
    Queue { channel: Option<ChannelId> },
    /// List tickets that are old, in a paused channel, or of a rolled-back save
    Stuck {
        /// How old a ticket must be
        #[arg(long, value_name = "SECONDS", default_value_t = OpenTicket::STUCK_AFTER.as_secs())]
        older_than: u64,
    },
    /// Send a waiting Pokemon back to its owner
    Return { pokemon: PokemonId },
    /// End a player's trading cooldown in one channel, or in all
    ResetCooldown {
        player: PlayerId,
        channel: Option<ChannelId>,
    },
    /// Create a Pokemon in a pool
    PoolAdd {
        pool: PoolId,
        /// Such as: pikachu level=12 shiny
        #[arg(required = true)]
        properties: Vec<String>,
        /// Let this key through, which the config's `seed_keys` lists; it can repeat
        #[arg(long = "seed-key", value_name = "KEY")]
        seed_keys: Vec<String>,
    },
    /// Destroy a pooled Pokemon
    PoolRemove { pokemon: PokemonId },
    /// Destroy all of a pool's Pokemon, or those that fit every option that is given
    PoolClear {
        pool: PoolId,
        /// Only this species and its forms
        #[arg(long, value_name = "NAME")]
        species: Option<String>,
        /// Only those with this label or aspect
        #[arg(long, value_name = "NAME")]
        label: Option<String>,
        /// Only those that this player left
        #[arg(long, value_name = "PLAYER")]
        depositor: Option<PlayerId>,
        /// Do it; without this, only say what would be destroyed
        #[arg(long)]
        confirm: bool,
    },
    /// Add a pool's seeds to it again
    Reseed { pool: PoolId },
    /// Bar a player and their linked accounts from trading, and send their entries back
    Ban {
        player: PlayerId,
        /// For other admins; the player is not shown it
        reason: Vec<String>,
    },
    /// Lift a ban
    Unban { player: PlayerId },
    /// Treat two accounts as one person, who never trade with each other and share their limits
    Link { player: PlayerId, other: PlayerId },
    /// Treat an account as its own person again
    Unlink { player: PlayerId },
    /// Close a channel until it is resumed
    Pause { channel: ChannelId },
    /// Open a paused channel
    Resume { channel: ChannelId },
    /// Make every node read its config again
    Reload,
    /// Destroy the entries and results of a player whose save was deleted
    RemovePlayer {
        player: PlayerId,
        /// Do it; without this, only list what would be lost
        #[arg(long)]
        confirm: bool,
    },
    /// Let rolled-back saves trade again
    AcceptRollback {
        #[arg(required_unless_present = "all")]
        player: Option<PlayerId>,
        /// Every save that was seen rolled back
        #[arg(long, conflicts_with = "player")]
        all: bool,
        /// Do it; without this, only list what the rollback copied or lost
        #[arg(long)]
        confirm: bool,
    },
    /// List the matchmaking tickets that have waited longest
    Tickets {
        queue: Option<QueueId>,
        /// How many to show
        #[arg(long, value_name = "COUNT", default_value_t = 20)]
        top: usize,
    },
    /// Say why a player waits for a match, or why they do not
    Why { player: PlayerId },
    /// Stop a matchmaking queue from making matches and taking tickets, until it is resumed
    PauseQueue { queue: QueueId },
    /// Start a paused matchmaking queue again
    ResumeQueue { queue: QueueId },
    /// Start no more matches in a region, until it is restored
    DrainRegion { region: RegionId },
    /// Use a drained region again
    RestoreRegion { region: RegionId },
    /// End a live matchmaking ticket, with no cooldown
    CancelTicket { ticket: TicketId },
    /// End a player's matchmaking cooldown
    ClearCooldown { player: PlayerId },
    /// Show what came of a request that was left waiting
    Report { request: Uuid },
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    use AdminAction::*;
    let Args {
        options,
        sending,
        verb,
    } = args;
    let to_matchmaking = |action: QueueAction| sending.send(&options, action.into());
    let (action, is_sent) = match verb {
        Verb::Tickets { queue, top } => return tickets::list(&options, queue.as_ref(), top),
        Verb::Why { player } => return tickets::why(&options, &player, sending.timeout()),
        Verb::PauseQueue { queue } => return to_matchmaking(QueueAction::PauseQueue(queue)),
        Verb::ResumeQueue { queue } => return to_matchmaking(QueueAction::ResumeQueue(queue)),
        Verb::DrainRegion { region } => return to_matchmaking(QueueAction::DrainRegion(region)),
        Verb::RestoreRegion { region } => {
            return to_matchmaking(QueueAction::RestoreRegion(region));
        }
        Verb::CancelTicket { ticket } => return to_matchmaking(QueueAction::CancelTicket(ticket)),
        Verb::ClearCooldown { player } => {
            return to_matchmaking(QueueAction::ClearCooldown(player));
        }
        Verb::Queue { channel } => {
            return lists::tickets(&options, &options.inspector()?.queue(channel.as_ref())?);
        }
        Verb::Stuck { older_than } => {
            let (now, patience) = (Clock::default().now(), Duration::from_secs(older_than));
            return lists::tickets(&options, &options.inspector()?.stuck(now, patience)?);
        }
        Verb::Report { request } => return request::look_up(&options, request),
        Verb::Return { pokemon } => (ReturnEntry(pokemon), true),
        Verb::ResetCooldown { player, channel } => (ResetCooldown(player, channel), true),
        Verb::PoolAdd {
            pool,
            properties,
            seed_keys,
        } => {
            let description = Properties::respell(&property_string(&properties), &seed_keys);
            Properties::with_game_keys(&description, &seed_keys).map_err(|error| match error {
                PropertiesError::UnknownKey(_) => {
                    anyhow!("{error}. If it is your game's own, name it with --seed-key")
                }
                _ => error.into(),
            })?;
            (AddToPool(pool, description), true)
        }
        Verb::PoolRemove { pokemon } => (RemoveFromPool(pokemon), true),
        Verb::PoolClear {
            pool,
            species,
            label,
            depositor,
            confirm,
        } => {
            let mut filter = PoolFilter::default();
            (filter.species, filter.label, filter.depositor) = (species, label, depositor);
            // Only the coordinator has the species list, so the dry run is sent to it too.
            let action = if confirm { ClearPool } else { PreviewClearPool };
            (action(pool, filter), true)
        }
        Verb::Ban { player, reason } => {
            let reason = (!reason.is_empty()).then(|| reason.join(" "));
            (Ban(player, reason), true)
        }
        Verb::Unban { player } => (Unban(player), true),
        Verb::Link { player, other } => (Link(player, other), true),
        Verb::Unlink { player } => (Unlink(player), true),
        Verb::Reseed { pool } => (ReseedPool(pool), true),
        Verb::Pause { channel } => (Pause(channel), true),
        Verb::Resume { channel } => (Resume(channel), true),
        Verb::Reload => (Reload, true),
        Verb::RemovePlayer { player, confirm } => (RemovePlayer(player), confirm),
        Verb::AcceptRollback {
            player, confirm, ..
        } => (AcceptRollback(player), confirm),
    };
    if is_sent {
        sending.send(&options, action.into())
    } else {
        lists::write_offs(&options, &options.inspector()?.dry_run(&action)?)
    }
}

/// Puts back the quotes that the shell took off `nickname="Big Shiny"`. A lone argument is a whole
/// property string.
fn property_string(arguments: &[String]) -> String {
    let word = |argument: &String| {
        let bare = argument.contains(char::is_whitespace) && !argument.contains(['"', '“', '”']);
        match bare && arguments.len() > 1 {
            true => format!("\"{argument}\""),
            false => argument.clone(),
        }
    };
    Vec::from_iter(arguments.iter().map(word)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_of_several_words_survives_the_shell() {
        let expected = r#"pikachu nickname="Big Shiny""#.parse::<Properties>().unwrap();
        for arguments in [
            &["pikachu", "nickname=Big Shiny"][..],
            &["pikachu", r#"nickname="Big Shiny""#],
            &[r#"pikachu nickname="Big Shiny""#],
        ] {
            let arguments = Vec::from_iter(arguments.iter().copied().map(String::from));
            assert_eq!(property_string(&arguments).parse().as_ref(), Ok(&expected));
        }
        assert_eq!(property_string(&["ditto shiny".into()]), "ditto shiny");
    }
}
