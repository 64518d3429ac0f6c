//! From a chat line to a command. One table serves the parser, its errors and the help.

use super::{
    grammar::{AdminCommand, ChatCommand, ChatCommandError, Choice},
    phrase::{Phrase, Wording, phrase},
    words::Words,
};
use crate::trade::{AdminAction, Slot};

const NAMES: [&str; 3] = ["/wonder", "/wt", "/wondertrade"];
const MAX_LINE_BYTES: usize = 1024;
const PARTY_SLOTS: usize = 6;

/// The commands that follow one prefix: each with its name, its arguments and their reader.
pub(super) struct Verbs<C: 'static> {
    prefix: &'static str,
    help_key: &'static str,
    unknown: fn(String) -> ChatCommandError,
    verbs: &'static [(&'static str, &'static str, Reader<C>)],
}

type Reader<C> = fn(&mut Words) -> Option<C>;

pub(super) const PLAYER: Verbs<ChatCommand> = {
    use ChatCommand::*;
    Verbs {
        prefix: "/wonder",
        help_key: "help",
        unknown: ChatCommandError::Unknown,
        verbs: &[
            ("trade", "1-6|pc:N|ID [CHANNEL]", |words| {
                Some(Trade(choice(words.next()?)?, words.optional()?))
            }),
            ("cancel", "[CHANNEL|ID]", |words| scope(words).map(Cancel)),
            ("claim", "[CHANNEL|ID]", |words| scope(words).map(Claim)),
            ("claimall", "", |_| Some(ClaimAll)),
            ("results", "", |_| Some(Results)),
            ("status", "", |_| Some(Status)),
            ("channels", "", |_| Some(Channels)),
            ("history", "[PAGE]", |words| words.page().map(History)),
            ("pool", "[CHANNEL]", |words| words.optional().map(Pool)),
            ("help", "", |_| Some(Help)),
        ],
    }
};

pub(super) const ADMIN: Verbs<AdminCommand> = {
    use AdminAction::*;
    use AdminCommand::*;
    Verbs {
        prefix: "/wonder admin",
        help_key: "help.admin",
        unknown: ChatCommandError::UnknownAdmin,
        verbs: &[
            ("queue", "CHANNEL [PAGE]", |words| {
                Some(Queue(words.required()?, words.page()?))
            }),
            ("stuck", "[PAGE]", |words| words.page().map(Stuck)),
            ("pool", "POOL [PAGE]", |words| {
                Some(Pool(words.required()?, words.page()?))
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
            ("reseed", "POOL", |words| {
                Some(Act(ReseedPool(words.required()?)))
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
        let verb = words.next().unwrap_or("help");
        if !verb.eq_ignore_ascii_case("admin") {
            return Some(PLAYER.read(verb, words));
        }
        let command = match words.next() {
            Some(verb) if !verb.eq_ignore_ascii_case("help") => ADMIN.read(verb, words),
            _ => Ok(AdminCommand::Help),
        };
        Some(command.map(Self::Admin))
    }
}

impl<C> Verbs<C> {
    pub fn help(&self) -> Vec<Phrase> {
        let line = |(name, arguments, _): &(&str, &str, _)| {
            let purpose = phrase!(format!("{}.{name}", self.help_key));
            let usage = self.usage(name, arguments);
            phrase!("help.line", usage = usage, purpose = purpose)
        };
        self.verbs.iter().map(line).collect()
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

fn choice(word: &str) -> Option<Choice> {
    let index = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
    match word.split_once(':') {
        Some((kind, number)) if kind.eq_ignore_ascii_case("pc") => {
            Some(Choice::Slot(Slot::Pc(index(number)?)))
        }
        Some((kind, id)) if kind.eq_ignore_ascii_case("id") => id.parse().ok().map(Choice::Id),
        _ => match index(word) {
            Some(index @ ..PARTY_SLOTS) => Some(Choice::Slot(Slot::Party(index))),
            _ => word.parse().ok().map(Choice::Id),
        },
    }
}

/// A word that could be an id, if there is any word.
fn scope(words: &mut Words) -> Option<Option<String>> {
    let word: Option<crate::PokemonId> = words.optional()?;
    Some(word.map(|word| word.to_string()))
}

fn confirmed(action: AdminAction, words: &mut Words) -> Option<AdminCommand> {
    Some(if words.flag("confirm")? {
        AdminCommand::Act(action)
    } else {
        AdminCommand::DryRun(action)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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
            assert_eq!(parsed, Ok(ChatCommand::Trade(choice, None)));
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
            "admin pause",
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
