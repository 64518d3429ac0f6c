//! What `channels.ron` says of labels, forms and seeds, and what an owner is told about a mistake.

use bevy_wonder::{Species, prelude::*, trade::AdminAction};

use crate::table::{Table, main_with};

const COMMUNITY: &str = include_str!("../../examples/community/channels.ron");

/// A file with these keys at the top, in the channel `main` and in the pool `p`, if it has any.
fn file(top: &str, channel: &str, pool: &str) -> String {
    let (pool_id, pools) = match pool {
        "" => ("", String::new()),
        _ => (r#"pool_id: "p","#, format!(r#"(id: "p", {pool})"#)),
    };
    format!("({top}\nchannels: [(id: \"main\", {pool_id} {channel})],\npools: [{pools}])")
}

fn warnings(text: &str, species: &Species) -> Vec<String> {
    let warnings = Channels::lint(text.as_bytes(), species).unwrap();
    Vec::from_iter(warnings.iter().map(ToString::to_string))
}

#[track_caller]
fn assert_one_warning(text: &str, words: &str) {
    let warnings = warnings(text, &Species::default());
    assert!(
        matches!(&warnings[..], [only] if only.contains(words)),
        "{text}: {warnings:#?}"
    );
}

#[test]
fn the_shipped_files_get_no_warning() {
    for text in [Channels::BUILT_IN_RON, COMMUNITY] {
        assert_eq!(warnings(text, &Species::default()), [""; 0]);
    }
}

#[test]
fn labels_aspects_and_forms_refuse_an_offer() {
    for (keys, refused, code, taken) in [
        (
            r#"blocked_labels: ["paradox"]"#,
            "Iron Hands",
            "label",
            "hariyama",
        ),
        (
            r#"blocked_labels: ["shiny"]"#,
            "abra shiny",
            "label",
            "abra",
        ),
        (
            r#"required_labels: ["gen1", "shiny"]"#,
            "abra",
            "label",
            "abra shiny",
        ),
        (
            "allow_legendaries: false",
            "kyuremblack",
            "legendary",
            "abra",
        ),
        (
            r#"blocked_species: ["Vulpix-Alola"]"#,
            "vulpix aspect=alolan",
            "species",
            "vulpix",
        ),
        (
            r#"blocked_species: ["Alolan Vulpix"]"#,
            "vulpix-alola",
            "species",
            "vulpix",
        ),
        (
            r#"blocked_species: ["abra shiny"]"#,
            "abra shiny",
            "species",
            "abra",
        ),
    ] {
        let mut table = Table::new(&main_with(keys));
        table.offer("ash", refused);
        table.offer("ash", taken);
        assert_eq!(table.refusals(), [code], "{keys}");
        assert_eq!(table.has("ash").len(), 1, "{keys}");
    }
}

#[test]
fn the_first_label_that_applies_gives_the_band() {
    let mut table = Table::new(&main_with(r#"banding: Labels(["paradox", "shiny"])"#));
    table.offer("ash", "great-tusk shiny");
    table.offer("misty", "staryu shiny");
    table.offer("brock", "mew");
    assert_eq!(table.queued().len(), 3);
    table.offer("gary", "iron-moth");
    table.offer("oak", "tauros");
    assert_eq!(
        [table.has("ash"), table.has("brock")],
        [["iron-moth"], ["tauros"]]
    );
}

#[test]
fn a_seed_and_an_admins_addition_bring_the_games_own_keys() {
    let pools = r#"seed_keys: ["Nature"], pools: [(id: "p", seeds: ["abra nature=timid"])]"#;
    let mut table = Table::new(&(main_with("") + pools));
    let mut add =
        |text: &str| table.administer(AdminAction::AddToPool("p".parse().unwrap(), text.into()));
    assert!(
        add("pikchu")
            .unwrap_err()
            .contains(r#"did you mean "pikachu"?"#)
    );
    assert_eq!(
        add("random level=5").unwrap_err(),
        r#"unknown species "random""#
    );
    assert!(add("abra natur=bold").unwrap_err().contains("did you mean"));
    add("vulpix alolan lvl=5 NATURE=bold").unwrap();
    let holdings = table.holdings();
    let pooled = holdings
        .iter()
        .map(|it| format!("{it} {}", str::from_utf8(&it.payload.bytes).unwrap()));
    let expected = [
        r#"abra (level 1) {"nature":"timid"}"#,
        r#"alolan vulpix (level 5) {"nature":"bold"}"#,
    ];
    assert_eq!(Vec::from_iter(pooled), expected);
}

#[test]
fn a_value_that_cannot_work_is_an_error_with_its_line_and_fix() {
    for (top, channel, pool, line, words) in [
        (
            r#"time_zone: "Paris","#,
            "",
            "",
            1,
            r#"did you mean "Europe/Paris"?"#,
        ),
        (r#"time_zone: "UTC+2","#, "", "", 1, "a region and a city"),
        (r#"day_starts: "4am","#, "", "", 1, "from 00:00 to 24:00"),
        (r#"seed_keys: ["lvl"],"#, "", "", 1, "a built-in key"),
        ("", r#"open: ["Sat", "Fry"]"#, "", 2, "period 2 of `open`"),
        ("", "max_queued_per_player: 0", "", 2, "at least 1"),
        ("", "banding: Labels([])", "", 2, "lists no label"),
        (
            "",
            r#"pity: (labels: ["shiny"], after: 0)"#,
            "",
            2,
            "`after` from 1",
        ),
        ("", r#"pool_odds: {"shiny": -1}"#, "", 2, "must be from 0"),
        (
            "",
            r#"pool_odds: {"shiny": 2, "shiny": 3}"#,
            "",
            2,
            "comes twice",
        ),
        (
            "",
            r#"pool_odds: {"shiny": 2, "Shiny": 3}"#,
            "",
            2,
            "comes twice",
        ),
        ("", "", "max_per_species: 3", 3, "add `generate"),
        ("", "", "max_age_seconds: 600", 3, "add `generate"),
        ("", "", "min_age_seconds: -1", 3, "must be from 0"),
        (
            "",
            "",
            &format!("generate: (count: 9, species: {:?})", ["abra"; 2049]),
            3,
            "use a label",
        ),
        ("", "", "generate: (count: 0)", 3, "from 1 to"),
        (
            "",
            "",
            "generate: (count: 9, levels: (30, 5))",
            3,
            "write (5, 30)",
        ),
        (
            "",
            "",
            "generate: (count: 9), min_age_seconds: 99, max_age_seconds: 99",
            3,
            "raise",
        ),
        (
            "",
            "",
            r#"seeds: ["abra levle=5"]"#,
            3,
            r#"did you mean "level"?"#,
        ),
        (
            "",
            "",
            r#"seeds: ["abra nature=timid"]"#,
            3,
            "list it in `seed_keys`",
        ),
    ] {
        let error = Channels::from_ron(file(top, channel, pool)).unwrap_err();
        assert!(error.message().contains(words), "{error}");
        assert_eq!(error.position().unwrap().0, line, "{error}");
    }
}

#[test]
fn the_habits_of_other_formats_get_the_right_advice() {
    let in_channel = [
        ("cooldown-seconds: 5", "write `cooldown_seconds`"),
        ("cooldown_secnods: 5", "did you mean `cooldown_seconds`?"),
        ("cooldownSeconds: 5", "did you mean `cooldown_seconds`?"),
        ("cooldown: 5", "did you mean `cooldown_seconds`?"),
        ("\n# comment\n", "starts with `//`"),
        ("min_level: 5 # comment\n", "starts with `//`"),
        ("min_level = 5", "followed by a colon"),
        ("min_level: 5; max_level: 6", "commas"),
        ("min_level: 5 max_level: 6", "a comma is missing"),
        ("min_level: \"5\"", "no quotes"),
        ("min_level: 5.5", "whole number"),
        ("cooldown_seconds: 5m", "no unit"),
        ("name: 'Main'", "straight double quotes"),
        ("name: “Main”", "straight double quotes"),
        ("name: Main", "double quotes"),
        ("\"name\": \"Main\"", "no quotes"),
        ("enabled: yes", "`true` or `false`"),
        ("confirm: \"shiny\"", "square brackets"),
        (
            "pool_odds: [\"shiny\"]",
            r#"like `pool_odds: {"shiny": 4}`"#,
        ),
        (
            "pool_draw: {not_own: true}",
            "like `pool_draw: (not_own: true)`",
        ),
        ("banding: [\"shiny\"]", "like `banding: Labels(["),
        ("min_age_seconds: 5", "it belongs in a pool"),
        ("colour: 5", "remove it, unless you meant `"),
        ("daily_limit: -1", "negative"),
        ("cooldown_seconds: 60,000", "a number has no comma"),
        ("banding: Colour", "use `None`, `Rarity` or `Labels`"),
        ("banding: \"Rarity\"", "no quotes"),
    ];
    let in_channel = in_channel.map(|(keys, words)| (file("", keys, ""), words));
    let whole = [
        ("# comment\n(channels: [])", "starts with `//`"),
        ("channels: [(id: \"a\")]", "round brackets"),
        ("{\"channels\": []}", "round brackets"),
        ("(channels: [(id: \"a\")]", "ends too early"),
        ("(", "ends too early"),
        ("(channels: []) (pools: [])", "move it inside"),
        (
            "(pools: [(generate: (levels: [5, 30]))])",
            "like `levels: (5, 30)`",
        ),
        (
            "(pools: [(generate: (shiny_odds: 1/128))])",
            "like `shiny_odds: 128`",
        ),
    ];
    let whole = whole.map(|(text, words)| (text.to_owned(), words));
    let wrong = in_channel.iter().chain(&whole).filter_map(|(text, words)| {
        let error = Channels::from_ron(text).unwrap_err();
        (!error.message().contains(words)).then(|| format!("{text}: {error}"))
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
}

#[test]
fn a_channel_that_would_not_do_what_was_meant_gets_a_warning() {
    for (keys, words) in [
        (
            r#"blocked_species: ["magikarp, rattata"]"#,
            "quotes of its own",
        ),
        (r#"blocked_species: ["magikarp rattata"]"#, "names both"),
        (r#"blocked_species: ["abra shiny=true"]"#, "property string"),
        (r#"blocked_species: ["legendary"]"#, "`blocked_labels`"),
        (r#"blocked_species: ["iron-*"]"#, "wildcard"),
        (
            r#"blocked_aspects: ["legendary"]"#,
            "a label and not an aspect",
        ),
        (r#"blocked_aspects: ["alola"]"#, r#"did you mean "alolan"?"#),
        (
            r#"blocked_labels: ["legendaries"]"#,
            r#"did you mean "legendary"?"#,
        ),
        (r#"blocked_labels: ["dragon"]"#, "no species has the label"),
        (r#"confirm: ["mewtwo"]"#, "is a species"),
        (
            r#"required_aspects: ["shiny"], allow_shinies: false"#,
            "no Pokemon can pass",
        ),
        (
            r#"required_labels: ["gen1", "gen2"]"#,
            "no Pokemon can pass",
        ),
        (
            r#"allowed_species: ["mew"], allow_mythicals: false"#,
            "still refused",
        ),
        (r#"name: " ""#, "`name` is empty"),
        (r#"permission: "wonder.*""#, "no wildcard"),
        (
            r#"cooldown_meta_channel_key_format: "wait.{id}""#,
            "only `{channel}`",
        ),
        ("queue_capacity: 0", "takes nothing"),
        (
            "queue_capacity: 9, max_queued_per_player: 9",
            "one player can fill",
        ),
        ("daily_limit: 0", "remove the key"),
        ("daily_limit: 30, cooldown_seconds: 3600", "only 24 offers"),
        ("max_wait_seconds: 0", "at once"),
        ("pool_wait_seconds: 5", "without `pool_id`"),
        (r#"pool_odds: {"shiny": 4}"#, "without `pool_id`"),
        ("wishes: true, banding: Rarity", "never met"),
        (r#"open: ["2020-03-01"]"#, "never opens again"),
        (r#"open: ["Mon-Sun"]"#, "never closes"),
        (
            r#"open: ["Sat"], enabled: false), (id: "b""#,
            "does not open a disabled",
        ),
    ] {
        assert_one_warning(&file(r#"time_zone: "UTC","#, keys, ""), words);
    }
    for (top, keys, words) in [
        ("", r#"open: ["Sat"]"#, "times are in UTC"),
        (r#"time_zone: "Etc/GMT+2","#, "", "sign is reversed"),
        (
            r#"time_zone: "UTC", day_starts: "04:00","#,
            "",
            "no channel has",
        ),
        (r#"seed_keys: ["levle"],"#, "", "misspelt `level`"),
        ("allow_cancel_queued: false,", "", "held for ever"),
    ] {
        assert_one_warning(&file(top, keys, ""), words);
    }
}

#[test]
fn a_pool_that_would_not_do_what_was_meant_gets_a_warning() {
    let abra = r#"seeds: ["abra"]"#;
    for (channel, pool, words) in [
        ("", "enabled: true", "it starts empty"),
        ("min_level: 5", abra, "would refuse abra"),
        ("", r#"seeds: ["abra level=500"]"#, "would refuse abra"),
        (
            "pool_wait_seconds: 60, max_wait_seconds: 30",
            abra,
            "before it reaches the pool",
        ),
        ("banding: Rarity", abra, "does not bind the pool"),
        ("pool_draw: (same_band: true)", abra, "without `banding`"),
        ("wishes: true", abra, "goes to the pool at once"),
        (r#"pool_odds: {"shiny": 4096}"#, abra, "not one in 4096"),
        (
            r#"pool_odds: {"shiny": 4}, allow_shinies: false"#,
            abra,
            "can have that",
        ),
        (
            "",
            r#"seeds: ["abra"], generate: (count: 1)"#,
            "nothing is generated",
        ),
        (
            "allow_legendaries: false",
            "generate: (count: 9)",
            "hands out generated",
        ),
        (
            "",
            r#"generate: (count: 9, labels: ["gen1"], blocked_labels: ["gen1"])"#,
            "no species",
        ),
        (
            "",
            r#"generate: (count: 99, labels: ["paradox"]), max_per_species: 2"#,
            "fill it to 40",
        ),
        (
            "",
            "generate: (count: 9), max_age_seconds: 7",
            "a day is 86400",
        ),
    ] {
        assert_one_warning(&file("", channel, pool), words);
    }
}

#[test]
fn a_species_list_does_not_silently_lose_its_legendaries() {
    let few = Species::from_ron(r#"(species: ["sparkit"])"#).unwrap();
    let warnings = warnings(&file("", "allow_legendaries: false", ""), &few);
    assert!(warnings[0].contains("which no species has"));
    let twice =
        Species::from_ron(r#"(labels: {"legendary": ["lugia"], "legendary": ["sparkit"]})"#);
    assert!(twice.unwrap_err().message().contains("comes twice"));
}
