//! `wonder import`, run as an operator runs it.

#![cfg(feature = "cli")]

use std::{fs, io::ErrorKind, net::TcpListener, process::Command};

use bevy_wonder::trade::{Banding, Channels, Delivery};

const CHANNELS: &str = include_str!("mod_config/channels.conf");
const POOLS: &str = include_str!("mod_config/trade-pools.conf");

/// The settings as the plugin reads them from the output, and the warnings. Or the error.
fn import<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Result<(Channels, String), String> {
    let dir = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        fs::write(dir.path().join(name), contents).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_wonder"))
        .arg("import")
        .arg(dir.path())
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    if output.status.success() {
        Ok((Channels::from_ron(&output.stdout).unwrap(), said))
    } else {
        assert!(
            output.stdout.is_empty() && !said.contains("panicked"),
            "{said}"
        );
        Err(said)
    }
}

fn import_both(channels: &str, pools: &str) -> Result<(Channels, String), String> {
    import(&[("channels.conf", channels), ("trade-pools.conf", pools)])
}

fn import_channel(keys: &str) -> Result<(Channels, String), String> {
    import_both(
        &format!("channels = [{{\nid = main\n{keys}\n}}]"),
        "pools = []",
    )
}

fn import_seeds(queries: &[&str]) -> (Vec<String>, String) {
    let pools = format!("pools = [{{ id = p, seed-queries = {queries:?} }}]");
    let (mut settings, warnings) =
        import_both("channels = [{ id = main, pool-id = p }]", &pools).unwrap();
    (settings.pools.remove(0).seeds, warnings)
}

#[test]
fn carries_the_setup_over_and_names_the_rest() {
    let expected = br#"(
        channels: [
            (
                id: "harbour", name: "Harbour \"Exchange\"", permission: "harbour.trade",
                queue_capacity: 40, cooldown_seconds: 90, min_level: 5, max_level: 60,
                cooldown_meta_global_key: "harbour.wait",
                cooldown_meta_channel_key_format: "harbour.wait.{channel}",
                allow_legendaries: false, allow_mythicals: false, pool_id: "nets",
                blocked_species: ["magikarp", "cobblemon:feebas"], blocked_aspects: ["egg"],
            ),
            (id: "summit", enabled: false, banding: Rarity, required_aspects: ["shiny"]),
        ],
        pools: [
            (id: "nets", seeds: ["horsea level=9", "staryu level=14 shiny"]),
            (id: "winter", enabled: false),
        ],
    )"#;
    let (settings, warnings) = import_both(CHANNELS, POOLS).unwrap();

    assert_eq!(settings, Channels::from_ron(expected).unwrap());
    let left_out = warnings
        .lines()
        .map(|line| line.split("left out `").nth(1)?.split('`').next());
    assert_eq!(
        Vec::from_iter(left_out),
        ["no-eggs", "command", "icon", "name", "nature=timid"].map(Some)
    );
    assert!(
        warnings.contains("channels.conf, channel `harbour`: left out `icon`"),
        "{warnings}"
    );
}

#[test]
fn files_from_windows_give_the_same() {
    let saved = |text: &str| format!("\u{feff}{}\r\n", text.replace('\n', " \r\n"));
    assert_eq!(
        import_both(&saved(CHANNELS), &saved(POOLS)),
        import_both(CHANNELS, POOLS)
    );
}

#[test]
fn values_are_read_as_loosely_as_hocon_allows() {
    let keys = r#"name: 2024, Enabled: off, "queueCapacity": "7", banding: RARITY, permission: null
        blocked-species: ditto, delivery: on-claim, max-wait-seconds: 30, pool-draw.not-own: yes"#;
    let (settings, warnings) = import_channel(keys).unwrap();
    let main = &settings.channels[0];
    assert_eq!(
        (main.title(), main.enabled, main.queue_capacity),
        ("2024", false, 7)
    );
    assert_eq!(
        (main.banding, main.delivery),
        (Banding::Rarity, Delivery::OnClaim)
    );
    assert_eq!(
        (main.max_wait_seconds, main.pool_draw.not_own),
        (Some(30.0), true)
    );
    assert_eq!(main.blocked_species, ["ditto"]);
    assert!(!warnings.contains("left out"), "{warnings}");
}

#[test]
fn seeds_in_cobblemons_spellings_are_kept_whole() {
    let (seeds, warnings) = import_seeds(&[
        "lvl=3 S=yes eevee",
        "species=vulpix alolan l=4 level=5 tradable=no",
        "Mr. Mime nick=\"Sir Mime\"",
        "cobblemon:meowth galarian=true",
        "vulpix form=alola",
        "zubat form=normal alolan=false",
        " ",
    ]);
    let expected = [
        "eevee level=3 shiny=yes",
        "vulpix aspect=alolan level=5 tradeable=no",
        "Mr. Mime nickname=\"Sir Mime\"",
        "cobblemon:meowth aspect=galarian",
        "vulpix aspect=alolan",
        "zubat",
    ];
    assert_eq!(
        (seeds, &*warnings),
        (expected.map(String::from).to_vec(), "")
    );
}

#[test]
fn what_a_seed_loses_is_named() {
    let (seeds, warnings) = import_seeds(&[
        "female ralts level=ten",
        "random level=5",
        "level=5",
        "magicarp",
    ]);
    assert_eq!(seeds, ["ralts", "magicarp"]);
    for named in [
        "out `female`",
        "out `level=ten`",
        "`random level=5`: left out",
        "`level=5`: left out",
        "\"magikarp\"",
    ] {
        assert!(warnings.contains(named), "{named} is not in {warnings}");
    }
}

#[test]
fn a_key_that_many_seeds_lose_is_named_once() {
    let (seeds, warnings) = import_seeds(&["abra nature=bold hp_iv=3"; 50]);
    assert_eq!((seeds.len(), warnings.lines().count()), (50, 2));
    assert!(
        warnings.contains("`hp_iv=3`, and the like in 49 more"),
        "{warnings}"
    );
}

#[test]
fn a_level_out_of_range_is_named() {
    let (_, warnings) = import_seeds(&["abra level=0", "onix level=999"]);
    assert_eq!(
        warnings.matches("`min_level` and `max_level`").count(),
        2,
        "{warnings}"
    );
}

#[test]
fn a_missing_pool_is_named_and_the_output_stays_valid() {
    let (settings, warnings) = import(&[("channels.conf", CHANNELS), ("config.conf", "")]).unwrap();
    assert_eq!(settings.channels[0].pool_id, None);
    for named in [
        "no trade-pools.conf",
        "no pool `nets`",
        "config.conf is not read",
    ] {
        assert!(warnings.contains(named), "{named} is not in {warnings}");
    }
}

#[test]
fn a_local_include_is_read_from_beside_the_file() {
    let files = [
        ("channels.conf", "include \"more.conf\""),
        ("more.conf", CHANNELS),
        ("trade-pools.conf", POOLS),
    ];
    assert_eq!(import(&files), import_both(CHANNELS, POOLS));
}

#[test]
fn an_include_can_be_nested_optional_or_without_its_extension() {
    let channels = "include \"absent\"\nchannels = [] [{ include required(\"main\") }]";
    let files = [
        ("channels.conf", channels),
        ("main.conf", "min-level = 3, max-level = 4\nid = a"),
        ("main.json", r#"{"max-level": 9}"#),
    ];
    let main = &import(&files).unwrap().0.channels[0];
    assert_eq!(
        (main.id.as_str(), main.min_level, main.max_level),
        ("a", 3, 9)
    );
    let error = import(&files[..1]).unwrap_err();
    assert!(error.contains("there is no such file"), "{error}");
}

#[test]
fn an_included_file_is_checked_like_the_main_one() {
    for (contents, named) in [
        (" ".repeat(2 << 20), "more.conf has over 1048576 bytes"),
        ("# Levels.\rmin-level = 5".into(), "CR alone"),
        ("name = \"Harb".into(), "more.conf: the file ends too early"),
    ] {
        let main = "channels = [{ id = main, include \"more.conf\" }]".into();
        let error = import(&[("channels.conf", main), ("more.conf", contents)]).unwrap_err();
        assert!(error.contains(named), "{named} is not in {error}");
    }
}

#[test]
fn a_key_that_the_end_of_the_file_cuts_is_an_error() {
    let whole = "channels = [{ id = main }]\n";
    for end in ["a", "a = \"b", "a = [1, 2", "a { b = 1\n"] {
        let error = import(&[("channels.conf", format!("{whole}{end}"))]).unwrap_err();
        assert!(error.contains("ends too early"), "{end}: {error}");
    }
    for complete in [
        format!("{},\n", whole.trim()),
        format!("# All.\n{{\n{whole}}}"),
        format!("{whole}# The end."),
    ] {
        assert_eq!(
            import(&[("channels.conf", complete)]),
            import(&[("channels.conf", whole)])
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_expands_without_end_is_stopped() {
    let double = |n| format!("a{} = ${{a{n}}}${{a{n}}}\n", n + 1);
    let substitutions = String::from_iter((0..50).map(double)) + "a0 = x";
    let names = Vec::from_iter((0..50).map(|n| format!("{n}.conf")));
    let twice = |name| format!("include \"{name}\"\n").repeat(2);
    let mut includes = vec![("channels.conf", twice(&names[0]))];
    includes.extend(names.windows(2).map(|it| (&*it[0], twice(&it[1]))));
    for files in [vec![("channels.conf", substitutions)], includes] {
        let error = import(&files).unwrap_err();
        assert!(error.contains("takes more than"), "{error}");
    }
}

#[test]
fn no_url_is_followed() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("\"http://{}/more.conf\"", listener.local_addr().unwrap());
    for include in [format!("url({url})"), format!("required(url({url}))"), url] {
        let error = import_channel(&format!("include {include}")).unwrap_err();
        assert!(
            error.contains("more.conf") && error.contains("a URL is never followed"),
            "{error}"
        );
    }
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (keys, named) in [
        (
            "banding = tiers",
            "channel `main`: `banding` cannot be \"tiers\"",
        ),
        ("enabled = maybe", "expected true or false"),
        ("min-level = -1", "`min-level` cannot be -1"),
        (
            "min-level = 50, max-level = 10",
            "`min_level` 50 is above `max_level` 10",
        ),
        ("pool-id = a, poolId = b", "are one key"),
        ("}, { id = MAIN", "two channels have the id `main`"),
        ("}, { name = Nameless", "channel 2: it needs an `id`"),
        (
            "name = a\nicon = ,\nenabled = true",
            "channels.conf, near line 4: expected a valid value",
        ),
        ("name =\nenabled = true", "give each key one"),
        ("name = ${missing.name}", "missing.name"),
        ("include \"channels.conf\"", "Circular include"),
    ] {
        let error = import_channel(keys).unwrap_err();
        assert!(error.contains(named), "{named} is not in {error}");
    }
}

#[test]
fn a_file_that_cannot_be_used_is_named() {
    for (contents, named) in [
        (&b""[..], "expected a list"),
        (b"channels = []", "there is no channel"),
        (b"channels = [{ id = main", "every bracket and quote closed"),
        (b"channels = [{ id = caf\xe9 }]", "not UTF-8"),
        (b"# One channel.\rchannels = [{ id = main }]", "CR alone"),
        (b"# One.\rchannels = [{ id = main }]\n", "CR alone"),
        (&vec![b' '; 2 << 20], "has over"),
        (&[b"channels = ", &[b'['; 10_000][..]].concat(), "depth"),
    ] {
        let error = import(&[("channels.conf", contents)]).unwrap_err();
        assert!(error.contains(named), "{named} is not in {error}");
    }
    assert!(
        import(&[("trade-pools.conf", POOLS)])
            .unwrap_err()
            .contains("channels.conf")
    );
}

#[test]
fn control_codes_do_not_reach_the_terminal() {
    let (_, warnings) = import_channel(r#""\u001b[2J" = 1"#).unwrap();
    assert!(warnings.contains(r"`\u{1b}[2J`"), "{warnings}");
}
