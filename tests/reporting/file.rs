use bevy_wonder::{Species, announce::Announcements, prelude::*};

fn lint(ron: &str) -> Result<Vec<String>, String> {
    let doubts = Announcements::lint(ron.as_bytes(), &Channels::built_in(), &Species::default());
    let doubts = doubts.map_err(|error| error.to_string())?;
    Ok(doubts.iter().map(ToString::to_string).collect())
}

#[test]
fn the_shipped_file_is_clean_however_it_is_saved() {
    assert_eq!(lint(Announcements::BUILT_IN_RON), Ok(vec![]));
    let windows = format!(
        "\u{feff}{}",
        Announcements::BUILT_IN_RON.replace('\n', "\r\n")
    );
    assert_eq!(
        Announcements::from_ron(windows),
        Ok(Announcements::built_in())
    );
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let many = format!("on_submit: [{}]", "(),".repeat(257));
    for (inside, named) in [
        (
            r#"on_result: [(discord: "{sent}")]"#,
            "`{sent}` means nothing here: use one of {player}",
        ),
        (
            r#"statistics: (every_seconds: 5, chat: "{player}")"#,
            "use one of {offers}",
        ),
        (
            r#"on_submit: [(chat: "{player")]"#,
            "a brace has no partner",
        ),
        (
            r#"on_submit: [(chat: "player}")]"#,
            "a brace has no partner",
        ),
        (r#"on_submit: [(chat: " ")]"#, "the text is empty"),
        (r#"on_submit: [(text: "hello")]"#, "`text`"),
        ("statistics: (every_seconds: 0)", "must be from 1"),
        ("statistics: (every_seconds: NaN)", "must be from 1"),
        (&many, "at most 256 rules"),
    ] {
        let error = lint(&format!("(\n{inside}\n)")).unwrap_err();
        assert!(
            error.starts_with("2:") && error.contains(named),
            "{named} is not in {error}"
        );
    }
}

#[test]
fn an_unknown_channel_or_species_gets_a_warning() {
    let doubts = lint(r#"(on_result: [(channels: ["rare", "mian"], species: ["magicarp"])])"#);
    let expected = [
        "1:34: there is no channel `mian`",
        r#"1:53: unknown species "magicarp": did you mean "magikarp"?"#,
    ];
    assert_eq!(doubts.unwrap(), expected);
}
