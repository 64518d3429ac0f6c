//! Decides what a player's command comes to, from what this node knows.

use super::{
    caller::{Caller, Effect},
    grammar::{ADMIN_PERMISSION, AdminCommand, ChatCommand, Lookup},
    parse::{ADMIN, PLAYER},
    phrase::{Phrase, Wording, phrase},
};
use crate::trade::{AdminRequest, TradeRequest};

impl Caller<'_, '_> {
    pub fn decide(self, command: ChatCommand) -> Effect {
        match command {
            ChatCommand::Trade(choice, channel, wish) => self.offer(choice, channel, wish),
            ChatCommand::Confirm => self.confirm(),
            ChatCommand::Cancel(word) => self.narrow(TradeRequest::cancel(self.player), word),
            ChatCommand::Claim(word) => self.narrow(TradeRequest::claim(self.player), word),
            ChatCommand::ClaimAll => Effect::Request(TradeRequest::claim_all(self.player)),
            ChatCommand::Results => Effect::Say(self.results_or_why_none()),
            ChatCommand::Status => Effect::Say(self.status()),
            ChatCommand::Channels => Effect::Say(self.channels()),
            ChatCommand::Search(wish, page) => Effect::Say(self.search(wish.as_ref(), page)),
            ChatCommand::History(page) => Effect::LookUp(Lookup::History(self.id.clone(), page)),
            ChatCommand::Pool(None) => Effect::Say(self.pools()),
            ChatCommand::Pool(Some(id)) => Effect::Say(vec![self.pool_of(&id)]),
            ChatCommand::Help => Effect::Say(self.help()),
            ChatCommand::Admin(_) if !self.may(ADMIN_PERMISSION) => {
                Effect::Say(vec![phrase!("admin.no_permission")])
            }
            ChatCommand::Admin(AdminCommand::Help) => Effect::Say(ADMIN.help(|_| true)),
            ChatCommand::Admin(AdminCommand::Act(action)) => {
                Effect::Administer(AdminRequest::new(self.id.as_str(), action))
            }
            ChatCommand::Admin(AdminCommand::LookUp(lookup)) => Effect::LookUp(lookup),
        }
    }

    /// Leaves out the commands that no channel has a use for.
    fn help(&self) -> Vec<Phrase> {
        let channels = || self.trading.channels().iter();
        let has_wishes = channels().any(|channel| channel.wishes);
        let mut lines = PLAYER.help(|name| match name {
            "confirm" => channels().any(|channel| !channel.confirm.is_empty()),
            "search" => has_wishes,
            _ => true,
        });
        let line =
            |usage: &str, key: &str| phrase!("help.line", usage = usage, purpose = phrase!(key));
        if has_wishes {
            let usage = "/wonder trade 1-6|pc:N|ID CHANNEL want SPECIES [level=10-30] [shiny]";
            lines.insert(1, line(usage, "help.want"));
        }
        if self.may(ADMIN_PERMISSION) {
            lines.push(line("/wonder admin", "help.admin"));
        }
        lines
    }
}
