//! From a chat line to a command. One table serves the parser, its errors and the help.

use super::{
    arguments::{choice, clear_pool, confirmed, scope, search, trade},
    grammar::{AdminCommand, ChatCommand, ChatCommandError, Choice, Lookup},
    phrase::{Phrase, Wording, phrase},
    words::Words,
};
use crate::trade::AdminAction;

const NAMES: [&str; 3] = ["/wonder", "/wt", "/wondertrade"];
const MAX_LINE_BYTES: usize = 1024;
const REPORT_DAYS: u32 = 30;

/// The commands that follow one prefix: each with its name, its arguments and their reader.
pub(super) struct Verbs<C: 'static> {
    prefix: &'static str,
    help_key: &'static str,
    unknown: fn(String) -> ChatCommandError,
    verbs: &'static [(&'static str, &'static str, Reader<C>)],
}

type Reader<C> = fn(&mut Words) -> Option<C>;

/// A wish has errors of its own, which say more than the usage.
pub(super) const PLAYER: Verbs<Result<ChatCommand, ChatCommandError>> = {
    use ChatCommand::*;
    Verbs {
        prefix: "/wonder",
        help_key: "help",
        unknown: ChatCommandError::Unknown,
        verbs: &[
            ("trade", "1-6|pc:N|ID [CHANNEL]", trade),
            ("cancel", "[CHANNEL|ID]", |words| {
                Some(Ok(Cancel(scope(words)?)))
            }),
            ("claim", "[CHANNEL|ID]", |words| {
                Some(Ok(Claim(scope(words)?)))
            }),
            ("claimall", "", |_| Some(Ok(ClaimAll))),
            ("confirm", "", |_| Some(Ok(Confirm))),
            ("results", "", |_| Some(Ok(Results))),
            ("status", "", |_| Some(Ok(Status))),
            ("channels", "", |_| Some(Ok(Channels))),
            ("search", "[SPECIES [level=10-30] [shiny]] [PAGE]", search),
            ("history", "[PAGE]", |words| {
                Some(Ok(History(words.page()?)))
            }),
            ("pool", "[CHANNEL]", |words| {
                Some(Ok(Pool(words.optional()?)))
            }),
            ("help", "", |_| Some(Ok(Help))),
        ],
    }
};

pub(super) const ADMIN: Verbs<AdminCommand> = {
    use AdminAction::*;
    use AdminCommand::*;
    use Lookup::*;
    Verbs {
        prefix: "/wonder admin",
        help_key: "help.admin",
        unknown: ChatCommandError::UnknownAdmin,
        verbs: &[
            ("queue", "CHANNEL [PAGE]", |words| {
                Some(LookUp(Queue(words.required()?, words.page()?)))
            }),
            ("stuck", "[PAGE]", |words| {
                Some(LookUp(Stuck(words.page()?)))
            }),
            ("pool", "POOL [PAGE]", |words| {
                Some(LookUp(Pool(words.required()?, words.page()?)))
            }),
            ("player", "PLAYER", |words| {
                Some(LookUp(Player(words.required()?)))
            }),
            ("report", "[DAYS]", |words| {
                Some(LookUp(Report(words.optional()?.unwrap_or(REPORT_DAYS))))
            }),
            ("return", "ID", |words| {
                Some(Act(ReturnEntry(words.required()?)))
            }),
            ("reset-cooldown", "PLAYER [CHANNEL]", |words| {
                Some(Act(ResetCooldown(words.required()?, words.optional()?)))
            }),
            ("pool-add", "POOL SPECIES [KEY=VALUE ...]", |words| {
                Some(Act(AddToPool(words.required()?, words.rest()?.into())))
            }),
            ("pool-remove", "ID", |words| {
                Some(Act(RemoveFromPool(words.required()?)))
            }),
            (
                "pool-clear",
                "POOL [species=NAME] [label=NAME] [depositor=PLAYER] [confirm]",
                clear_pool,
            ),
            ("reseed", "POOL", |words| {
                Some(Act(ReseedPool(words.required()?)))
            }),
            ("ban", "PLAYER [REASON]", |words| {
                Some(Act(Ban(words.required()?, words.rest().map(String::from))))
            }),
            ("unban", "PLAYER", |words| {
                Some(Act(Unban(words.required()?)))
            }),
            ("link", "PLAYER PLAYER", |words| {
                Some(Act(Link(words.required()?, words.required()?)))
            }),
            ("unlink", "PLAYER", |words| {
                Some(Act(Unlink(words.required()?)))
            }),
            ("pause", "CHANNEL", |words| {
                Some(Act(Pause(words.required()?)))
            }),
            ("resume", "CHANNEL", |words| {
                Some(Act(Resume(words.required()?)))
            }),
            ("reload", "", |_| Some(Act(Reload))),
            ("remove-player", "PLAYER [confirm]", |words| {
                confirmed(RemovePlayer(words.required()?), words)
            }),
            ("accept-rollback", "PLAYER|* [confirm]", |words| {
                let player = Some(words.next()?).filter(|word| *word != "*");
                let player = player.map(str::parse).transpose().ok()?;
                confirmed(AcceptRollback(player), words)
            }),
        ],
    }
};

/// Whether a chat line is for `/wonder`, `/wt` or `/wondertrade`, and so is not to be shown as chat.
///
/// ```
/// # use bevy_wonder::command::is_command;
/// assert!(is_command("/WT trade pc:3"));
/// assert!(!is_command("/wtf"));
/// ```
pub fn is_command(line: &str) -> bool {
    after_name(line).is_some()
}

fn after_name(line: &str) -> Option<Words<'_>> {
    let mut words = Words(&line[..line.floor_char_boundary(MAX_LINE_BYTES)]);
    let first = words.next()?;
    NAMES.iter().find(|name| first.eq_ignore_ascii_case(name))?;
    Some(words)
}

impl ChatCommand {
    /// Gives `None` for a line that is no command. Letter case matters only in the ids of players
    /// and Pokemon.
    pub fn parse(line: &str) -> Option<Result<Self, ChatCommandError>> {
        let mut words = after_name(line)?;
        if line.len() > MAX_LINE_BYTES {
            return Some(Err(ChatCommandError::TooLong));
        }
        let after_name = Words(words.0);
        let verb = words.next().unwrap_or("help");
        if let Some(Choice::Slot(_)) = choice(verb) {
            return Some(PLAYER.read("trade", after_name).flatten());
        }
        if !verb.eq_ignore_ascii_case("admin") {
            return Some(PLAYER.read(verb, words).flatten());
        }
        let command = match words.next() {
            Some(verb) if !verb.eq_ignore_ascii_case("help") => ADMIN.read(verb, words),
            _ => Ok(AdminCommand::Help),
        };
        Some(command.map(Self::Admin))
    }
}

impl<C> Verbs<C> {
    pub fn help(&self, is_shown: impl Fn(&str) -> bool) -> Vec<Phrase> {
        let line = |(name, arguments, _): &(&str, &str, _)| {
            let purpose = phrase!(format!("{}.{name}", self.help_key));
            let usage = self.usage(name, arguments);
            phrase!("help.line", usage = usage, purpose = purpose)
        };
        let shown = self.verbs.iter().filter(|(name, ..)| is_shown(name));
        shown.map(line).collect()
    }

    fn read(&self, verb: &str, mut words: Words) -> Result<C, ChatCommandError> {
        let mut verbs = self.verbs.iter();
        let found = verbs.find(|(name, ..)| verb.eq_ignore_ascii_case(name));
        let (name, arguments, read) = found.ok_or_else(|| (self.unknown)(verb.into()))?;
        let command = read(&mut words).filter(|_| words.next().is_none());
        command.ok_or_else(|| ChatCommandError::Usage(self.usage(name, arguments)))
    }

    fn usage(&self, name: &str, arguments: &str) -> String {
        let usage = format!("{} {name} {arguments}", self.prefix);
        usage.trim_end().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trade::Slot;

    fn parse(line: &str) -> Result<ChatCommand, ChatCommandError> {
        ChatCommand::parse(line).unwrap()
    }

    #[test]
    fn choices_are_slots_or_ids() {
        let id = |id: &str| Choice::Id(id.parse().unwrap());
        for (word, choice) in [
            ("1", Choice::Slot(Slot::Party(0))),
            ("6", Choice::Slot(Slot::Party(5))),
            ("pc:30", Choice::Slot(Slot::Pc(29))),
            ("0", id("0")),
            ("7", id("7")),
            ("id:3", id("3")),
            ("Mod:AB", id("Mod:AB")),
            ("\"old timer\"", id("old timer")),
        ] {
            let parsed = parse(&format!("/wonder trade {word}"));
            assert_eq!(parsed, Ok(ChatCommand::Trade(choice, None, None)));
        }
    }

    #[test]
    fn what_does_not_fit_is_never_guessed_at() {
        for rest in [
            "trade pc:0",
            "trade pc:x",
            "trade 1 main now",
            "cancel \"\"",
            "history 0",
            "history -1",
            "claimall main",
            "2 main now",
            "search eevee 0",
            "admin pause",
            "admin link ash",
            "admin pool-clear main magikarp confirm",
            "admin pool-clear main species= confirm",
            "admin pool-clear main species=abra species=onix confirm",
            "admin pool-add main",
            "admin remove-player ash yes",
            "admin accept-rollback",
        ] {
            let parsed = parse(&format!("/wt {rest}"));
            assert!(matches!(parsed, Err(ChatCommandError::Usage(_))), "{rest}");
        }
        let long = "é".repeat(MAX_LINE_BYTES);
        assert_eq!(
            parse(&format!("/wt  {long}")),
            Err(ChatCommandError::TooLong)
        );
        assert_eq!(ChatCommand::parse(&long), None);
    }

    #[test]
    fn a_player_keeps_the_case_of_their_name() {
        let action = AdminAction::ResetCooldown("Ash K".parse().unwrap(), "main".parse().ok());
        let parsed = parse("/WT Admin Reset-Cooldown “Ash K” MAIN");
        assert_eq!(parsed, Ok(ChatCommand::Admin(AdminCommand::Act(action))));
    }

    #[test]
    fn alias_case_and_spacing_never_change_a_command() {
        for command in [
            "trade 2 rare",
            "trade pc:4",
            "history 3",
            "claimall",
            "admin pause main",
        ] {
            let plain = parse(&format!("/wonder {command}")).unwrap();
            for name in ["/wonder", "/wt", "/WonderTrade"] {
                for gap in [" ", "\t", "\u{a0}", " \t "] {
                    let line = format!(" {name} {command} \r\n").replace(' ', gap);
                    assert_eq!(parse(&line).unwrap(), plain);
                    assert_eq!(parse(&line.to_uppercase()).unwrap(), plain);
                }
            }
        }
    }
}
