//! Whatever a player types.

#[expect(dead_code, reason = "only its runner is needed here")]
#[path = "../support/damage.rs"]
mod damage;

use proptest::collection::vec;

use crate::chat::Chat;

#[test]
fn any_line_gets_a_plain_answer_and_no_pokemon_goes_astray() {
    let verb = "trade|cancel|claim|history|pool|search|confirm|1|admin (queue|stuck|return|pool-add|pool-clear|player|report|link|pause|resume)|.{0,4}";
    let word = r#"main|gift|box|want|species=.?|[1-7]|(pc:|id:)?[0-9]{0,21}|["“{\x00\x1b]|.{0,6}"#;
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
