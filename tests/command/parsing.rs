//! The public parser.

#[expect(dead_code, reason = "only its runner is needed here")]
#[path = "../support/damage.rs"]
mod damage;

use bevy_wonder::{
    command::{AdminCommand, ChatCommand, ChatCommandError, Choice},
    trade::{AdminAction, Slot},
};
use proptest::{collection::vec, prelude::*, sample::select};

use crate::chat::Chat;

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
    let long = "é".repeat(ChatCommand::MAX_BYTES);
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
    let commands = [
        "trade 2 rare",
        "trade pc:4",
        "history 3",
        "claimall",
        "admin pause main",
    ];
    let names = select(&["/wonder", "/wt", "/WonderTrade"]);
    let typed = (
        names,
        select(commands.to_vec()),
        "[ \t\u{a0}]{1,3}",
        any::<bool>(),
    );
    damage::check(256, typed, |(name, command, gap, shouted)| {
        let line = format!(" {name} {command} \r\n").replace(' ', &gap);
        let line = if shouted { line.to_uppercase() } else { line };
        assert_eq!(
            parse(&line).unwrap(),
            parse(&format!("/wonder {command}")).unwrap()
        );
    });
}

#[test]
fn any_line_gets_a_plain_answer_and_no_pokemon_goes_astray() {
    let verb =
        "trade|cancel|claim|history|pool|admin (queue|stuck|return|pool-add|pause|resume)|.{0,4}";
    let word = r#"main|gift|box|[1-7]|(pc:|id:)?[0-9]{0,21}|["“{\x00\x1b]|.{0,6}"#;
    let chat = std::cell::RefCell::new(Chat::new());
    chat.borrow_mut().grant("ash", "wonder.admin");
    for _ in 0..6 {
        chat.borrow_mut().gets("ash", "abra");
    }
    damage::check(200, (verb, vec(word, 0..3)), |(verb, words)| {
        let line = format!("/wt {verb} {}", words.join(" "));
        let replies = chat.borrow_mut().types("ash", &line);
        assert!(!replies.is_empty(), "{line:?}");
        assert!(!replies.concat().contains(char::is_control), "{replies:?}");
    });
    let report = bevy_wonder::audit::check(chat.borrow().bed().database());
    assert_eq!(report.unwrap().findings, []);
}
