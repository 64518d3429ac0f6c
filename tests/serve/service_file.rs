//! What `service.ron` takes, and what it says of a mistake.

use bevy_wonder::{matchmaking::Queues, service::ServiceConfig};

const WEBHOOK: &str = r#"webhook: (url: "http://127.0.0.1:1")"#;
const SERVER: &str = r#"name: "a", region: "eu", address: "eu.example:1", desk: "127.0.0.1:2""#;
const CLUSTER: &str = r#"region: "eu", endpoint: "https://127.0.0.1:1", authority_file: "a", certificate_file: "b", key_file: "c""#;

#[test]
fn the_shipped_file_has_the_defaults_and_the_manuals_examples_are_valid() {
    let shipped = ServiceConfig::from_ron(ServiceConfig::BUILT_IN_RON);
    assert_eq!(shipped, Ok(ServiceConfig::default()));
    let blocks = include_str!("../../docs/handoff.md").split("```");
    let examples = Vec::from_iter(blocks.filter_map(|block| block.strip_prefix("ron")));
    assert_eq!(examples.len(), 3);
    for example in examples {
        ServiceConfig::from_ron(example).unwrap();
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let handoff = |keys: &str| format!("(handoff: ({keys}))");
    let fleet = |servers: &str| handoff(&format!("fleet: (servers: [{servers}])"));
    let agones = |clusters: &str| handoff(&format!("agones: (clusters: [{clusters}])"));
    for (text, message) in [
        (format!("(\n{WEBHOOK})"), "belongs in `handoff`"),
        ("(\napi_key: \"x\")".into(), "belongs in the environment"),
        ("(limits: (\nmax_connections: 0))".into(), "max_connections"),
        (
            "(signed_pings: (\nplatform_keys: []))".into(),
            "at least one key",
        ),
        (
            "(signed_pings: (platform_keys: [\n\"x\"]))".into(),
            "`wonder-public:`",
        ),
        ("(\nhandoff: ())".into(), "exactly one of"),
        (
            format!("(\nhandoff: ({WEBHOOK}, fleet: (servers: [])))"),
            "exactly one of",
        ),
        (handoff("webhook: (\nurl: \"backend.example\")"), "https://"),
        (handoff(&format!("{WEBHOOK},\nattempts: 0")), "at least 1"),
        (
            handoff(&format!("{WEBHOOK},\ntimeout_seconds: -1")),
            "from 0.001",
        ),
        (
            handoff(&format!("{WEBHOOK},\ntimeout_seconds: NaN")),
            "from 0.001",
        ),
        (
            handoff(&format!("{WEBHOOK}, tokens: (\nformat: Netcode)")),
            "`protocol_id`",
        ),
        (
            handoff(&format!("{WEBHOOK}, tokens: (\nprotocol_id: 7)")),
            "only for",
        ),
        (fleet(&format!("({SERVER}),\n({SERVER})")), "an earlier one"),
        (fleet(&format!("({SERVER},\ncapacity: 0)")), "at least 1"),
        (
            fleet(&format!(
                "\n({})",
                SERVER.replace("127.0.0.1", "desk.example")
            )),
            "`desk` must be",
        ),
        (
            handoff(&format!(
                "tokens: (format: Netcode, protocol_id: 7), fleet: (servers: [\n({SERVER})])"
            )),
            "`address` must be",
        ),
        (
            agones(&format!("({CLUSTER}),\n({CLUSTER})")),
            "has a cluster already",
        ),
        (
            agones(&format!("\n({})", CLUSTER.replace("https", "http"))),
            "https://",
        ),
        (
            agones(&format!(
                "({CLUSTER}, labels: {{\"a\": \"b\"}},\nlabels_from_tags: {{\"a\": \"c\"}})"
            )),
            "in `labels` too",
        ),
    ] {
        let error = ServiceConfig::from_ron(&text).unwrap_err();
        assert!(error.message().contains(message), "{text}: {error}");
        assert_eq!(error.position().unwrap().0, 2, "{text}: {error}");
    }
}

#[test]
fn a_queue_that_the_settings_cannot_serve_gets_a_warning() {
    let text = format!(r#"(handoff: (fleet: (servers: [({SERVER}, tags: {{"build": "1"}})])))"#);
    let warnings = |keys: &str| {
        let queues = format!(r#"(queues: [(id: "duel", teams: 2, team_size: 1, {keys})])"#);
        let queues = Queues::from_ron(queues).unwrap();
        let warnings = ServiceConfig::lint(text.as_bytes(), Some(&queues)).unwrap();
        String::from_iter(warnings.iter().map(|it| it.message()))
    };
    assert_eq!(warnings(r#"require: [Same(key: "build")]"#), "");
    for lax in ["", r#"require: [Shared(key: "build", until_seconds: 9)]"#] {
        assert!(warnings(lax).contains(r#"add `Shared(key: "build")`"#));
    }
    assert!(warnings("signed_pings: true").contains("add `signed_pings`"));
}
