//! Replacing the reply texts.

use std::time::Duration;

use bevy_wonder::{command::ReplyTexts, prelude::*};

use crate::chat::Chat;

const GERMAN: &str = r#"{
    "queued": "In {channel} wartet <b>{pokemon}</b> {:-)}",
    "pokemon.named": "{nickname}, Stufe {level}",
    "delivered.cancel": "",
}"#;

fn german() -> ReplyTexts {
    ReplyTexts::from_ron(GERMAN).unwrap()
}

#[test]
fn a_text_is_replaced_silenced_or_left_english() {
    let mut chat = Chat::new();
    chat.insert_resource(german());
    chat.offers("ash", "abra nickname=Kuno", "main");
    assert_eq!(
        chat.heard("ash"),
        ["In Wonder Trade wartet <b>Kuno, Stufe 1</b> {:-)}"]
    );
    assert!(chat.types("ash", "/wt cancel").is_empty());
    assert_eq!(
        chat.types("ash", "/wt claim"),
        ["You have nothing to claim."]
    );
}

#[test]
fn a_nickname_is_never_a_placeholder_a_control_code_or_markup() {
    let mut chat = Chat::new();
    chat.offers("ash", "abra nickname=\"<i>{channel}\x1b\n\"", "main");
    let reply = chat.replies.take().remove(0);
    assert!(reply.text.starts_with(r"<i>{channel}\u{1b}\n (abra"));
    let html = reply.render(&german(), |text| text.replace('<', "&lt;"));
    assert!(
        html.contains(r"<b>&lt;i>{channel}\u{1b}\n, Stufe 1</b>"),
        "{html}"
    );
}

#[test]
fn a_mistake_in_a_file_is_named_with_its_line() {
    for (entry, cause) in [
        (r#""qeued": "x""#, r#"did you mean "queued""#),
        (r#""ready": "{received}""#, "has no {received}"),
        (r#""more": "y""#, "comes twice"),
    ] {
        let file = format!("{{\n\"more\": \"x\",\n{entry},\n}}");
        let error = ReplyTexts::from_ron(file).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(error.position().unwrap().0, 3);
    }
}

#[test]
fn every_refusal_has_a_text_of_its_own() {
    use Refusal::*;
    let all = [
        Unavailable,
        RolledBack,
        UnknownChannel,
        ChannelDisabled,
        NoPermission,
        TooManyQueued,
        QueueFull,
        Cooldown(Duration::from_secs(1)),
        NotOwned,
        Busy,
        LastInParty,
        TooLarge,
        Untradeable,
        Duplicate,
        Level,
        Species,
        Shiny,
        Legendary,
        Mythical,
        Aspect,
        Label,
        Rule("No.".into()),
        CancelDisabled,
        NothingQueued,
        NothingToClaim,
    ];
    let mut texts = ReplyTexts::from_ron(ReplyTexts::BUILT_IN_RON).unwrap();
    for refusal in all {
        texts
            .set(&format!("refused.{}", refusal.code()), "x")
            .unwrap();
    }
}
