//! Parses the lines of a script.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use bevy_wonder::{PlayerId, Properties, command::is_command};

pub const MAX_LINE_BYTES: usize = 8192;
/// A century, which is also the longest cooldown.
const MAX_WAIT_SECONDS: f64 = 100.0 * 365.0 * 86_400.0;

pub const HELP: &str = "\
Lines:
  give PLAYER SPECIES [KEY=VALUE ...]  create a Pokemon; a new name joins
  PLAYER /wonder ...                   type a chat command; try `ash /wonder help`
  meta PLAYER KEY VALUE                set a meta value, such as wonder.cooldown
  grant PLAYER PERMISSION              grant a permission, such as wonder.admin
  join PLAYER, leave PLAYER            log in, log out
  wait SECONDS                         let time pass
  reload                               read the files of --assets again
  restart                              drop the server with no shutdown, and start it again
  show                                 list where every Pokemon is
  help, quit
  # a comment";

#[derive(Debug, PartialEq)]
pub enum Step {
    Give(PlayerId, Properties),
    Chat(PlayerId, String),
    Meta(PlayerId, String, String),
    Grant(PlayerId, String),
    Join(PlayerId),
    Leave(PlayerId),
    Wait(Duration),
    Reload,
    Restart,
    Show,
    Help,
    Quit,
}

impl Step {
    /// Gives `None` for a blank line or a comment.
    pub fn parse(line: &str) -> anyhow::Result<Option<Self>> {
        let fits = line.len() <= MAX_LINE_BYTES;
        ensure!(fits, "a line can have at most {MAX_LINE_BYTES} bytes");
        let (first, rest) = first_word(without_comment(line));
        if first.is_empty() {
            return Ok(None);
        }
        // Chat commands are tried first, so that a player can be called `show`.
        if is_command(rest) {
            return Ok(Some(Self::Chat(player(first)?, rest.into())));
        }
        let verb = first.to_lowercase();
        let words: Vec<_> = rest.split_whitespace().collect();
        let after_player = first_word(rest).1;
        Ok(Some(match (verb.as_str(), words.as_slice()) {
            ("give", [name, _, ..]) => Self::Give(
                player(name)?,
                Properties::respell(after_player, &[]).parse()?,
            ),
            ("give", _) => bail!("write `give PLAYER SPECIES`, as in `give ash pikachu level=12`"),
            ("meta", [name, key, _, ..]) => {
                let value = first_word(after_player).1;
                Self::Meta(player(name)?, key.to_string(), value.into())
            }
            ("meta", _) => bail!("write `meta PLAYER KEY VALUE`"),
            ("grant", [name, permission]) => Self::Grant(player(name)?, permission.to_string()),
            ("grant", _) => bail!("write `grant PLAYER PERMISSION`"),
            ("join", [name]) => Self::Join(player(name)?),
            ("leave", [name]) => Self::Leave(player(name)?),
            ("join" | "leave", _) => bail!("write `{verb} PLAYER`"),
            ("wait", _) => Self::Wait(seconds(rest)?),
            ("reload", []) => Self::Reload,
            ("restart", []) => Self::Restart,
            ("show", []) => Self::Show,
            ("help", []) => Self::Help,
            ("quit" | "exit", []) => Self::Quit,
            ("reload" | "restart" | "show" | "help" | "quit" | "exit", _) => {
                bail!("`{verb}` takes nothing after it")
            }
            _ => bail!(
                "cannot read {:?}: start with give, meta, grant, join, leave, wait, reload, \
                 restart or show, or with a player and /wonder",
                line.trim()
            ),
        }))
    }
}

/// A comment starts at a `#` that starts a word, outside double quotes.
fn without_comment(line: &str) -> &str {
    let (mut quoted, mut in_word) = (false, false);
    let start = line.find(|character: char| {
        quoted ^= ['"', '“', '”'].contains(&character);
        let starts_comment = character == '#' && !quoted && !in_word;
        in_word = !character.is_whitespace();
        starts_comment
    });
    &line[..start.unwrap_or(line.len())]
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn player(name: &str) -> anyhow::Result<PlayerId> {
    name.parse().context("the player's name")
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    let seconds = text.parse().ok();
    let seconds = seconds.filter(|seconds| (0.0..=MAX_WAIT_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs_f64).with_context(|| {
        format!("`wait` takes seconds from 0 to {MAX_WAIT_SECONDS}, as in `wait 1.5`, not {text:?}")
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    const LINES: &[&str] = &[
        "give ash pikachu level=12 shiny",
        "meta ash wonder.cooldown 5",
        "grant ash wonder.admin",
        "join ash",
        "leave ash",
        "wait 0.5",
        "restart",
        "show",
    ];

    fn parse(line: &str) -> Step {
        Step::parse(line).unwrap().unwrap()
    }

    #[test]
    fn a_hash_in_a_word_or_in_quotes_is_no_comment() {
        for nickname in ["#1", "\"No #1\""] {
            let properties = format!("mew nickname={nickname}");
            let give = Step::Give("ash".parse().unwrap(), properties.parse().unwrap());
            assert_eq!(parse(&format!("give ash {properties} # rare")), give);
        }
    }

    #[test]
    fn a_player_can_have_the_name_of_a_verb() {
        let chat = Step::Chat("show".parse().unwrap(), "/wt status".into());
        assert_eq!(parse("show /wt status"), chat);
    }

    #[test]
    fn a_wait_is_a_plain_and_bounded_number() {
        for seconds in ["", "-1", "NaN", "inf", "1e30", "1,5", "5 minutes"] {
            assert!(
                Step::parse(&format!("wait {seconds}")).is_err(),
                "{seconds}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(42),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn spacing_comments_and_the_case_of_a_verb_change_nothing(
            line in select(LINES),
            gap in "[ \t\u{a0}]{1,3}",
            comment in "( #\\PC{0,9})?",
        ) {
            let (verb, rest) = first_word(line);
            let typed = format!(" {} {rest} ", verb.to_uppercase()).replace(' ', &gap);
            prop_assert_eq!(parse(&(typed + &comment)), parse(line));
        }

        #[test]
        fn only_a_blank_line_or_a_comment_is_passed_over(
            line in r##"((give|meta|wait|join|ash|/wt|level=|[-0-9e.]{1,9}|["#=]|.) ?){0,6}"##,
        ) {
            let is_silent = line.trim().is_empty() || line.trim().starts_with('#');
            prop_assert_eq!(matches!(Step::parse(&line), Ok(None)), is_silent);
        }
    }
}
