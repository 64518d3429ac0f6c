//! Reads the arguments of the commands that take more than a few plain words. Each function gives
//! `None` if they do not fit the command's usage.

use super::{
    grammar::{AdminCommand, ChatCommand, ChatCommandError, Choice, Lookup},
    words::Words,
};
use crate::{
    pokemon::spelling,
    trade::{AdminAction, PoolFilter, Slot},
};

const PARTY_SLOTS: usize = 6;

pub(super) fn trade(words: &mut Words) -> Option<Result<ChatCommand, ChatCommandError>> {
    let choice = choice(words.next()?)?;
    // With nothing after it, `want` is the id of a channel.
    let mut ahead = Words(words.0);
    let starts_wish = ahead.flag("want") == Some(true) && ahead.next().is_some();
    let channel = if starts_wish { None } else { words.optional()? };
    let wish = words
        .flag("want")?
        .then(|| words.rest().unwrap_or_default().parse());
    let wish = wish.transpose().map_err(ChatCommandError::Wish);
    Some(wish.map(|wish| ChatCommand::Trade(choice, channel, wish)))
}

pub(super) fn search(words: &mut Words) -> Option<Result<ChatCommand, ChatCommandError>> {
    let text = words.rest().unwrap_or_default();
    let (before, last) = text.rsplit_once(char::is_whitespace).unwrap_or(("", text));
    let (text, page) = last.parse().map_or((text, 1), |page| (before, page));
    let wish = (!text.is_empty()).then(|| text.parse());
    let wish = wish.transpose().map_err(ChatCommandError::Search);
    (page > 0).then(|| Ok(ChatCommand::Search(wish?, page)))
}

pub(super) fn clear_pool(words: &mut Words) -> Option<AdminCommand> {
    let (pool, mut filter) = (words.required()?, PoolFilter::default());
    let mut terms = spelling::split(words.rest().unwrap_or_default())?;
    let is_confirmed = terms
        .pop_if(|last| last.eq_ignore_ascii_case("confirm"))
        .is_some();
    for term in &terms {
        let (key, value) = spelling::key_and_value(term);
        let value = value.filter(|value| !value.is_empty())?;
        let earlier = match key.as_str() {
            "species" => filter.species.replace(value.into()).map(drop),
            "label" => filter.label.replace(value.into()).map(drop),
            "depositor" => filter.depositor.replace(value.parse().ok()?).map(drop),
            _ => return None,
        };
        if earlier.is_some() {
            return None;
        }
    }
    Some(AdminCommand::Act(match is_confirmed {
        true => AdminAction::ClearPool(pool, filter),
        false => AdminAction::PreviewClearPool(pool, filter),
    }))
}

pub(super) fn choice(word: &str) -> Option<Choice> {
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
pub(super) fn scope(words: &mut Words) -> Option<Option<String>> {
    let word: Option<crate::PokemonId> = words.optional()?;
    Some(word.map(|word| word.to_string()))
}

pub(super) fn confirmed(action: AdminAction, words: &mut Words) -> Option<AdminCommand> {
    Some(if words.flag("confirm")? {
        AdminCommand::Act(action)
    } else {
        AdminCommand::LookUp(Lookup::DryRun(action))
    })
}
