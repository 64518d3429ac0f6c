//! Modules that are within every limit on size, but would cost the server too much.

use bevy_wonder::{prelude::*, testing::TestBed};

use crate::{node::Server, support::*};

/// Each `memory.grow` takes two bytes, and compiles to a call and several blocks.
fn costly_module() -> Vec<u8> {
    let body = "memory.grow ".repeat(32_000);
    let function = format!("(func (param i32) (result i32) local.get 0 {body})");
    wat::parse_str(judging(&function.repeat(15), "(i32.const -1)")).unwrap()
}

#[test]
fn a_costly_module_is_refused_with_the_reason_and_the_one_in_force_stays() {
    let files = [("a.wasm", LEVEL_BANDS)];
    let mut server = Server::start(&TestBed::default(), &files, |app| {
        let ron = r#"(channels: [(id: "main", rule: (module: "a.wasm"))])"#;
        let trading = TradePlugin::new(Channels::from_ron(ron).unwrap());
        app.add_plugins((trading, PartyPlugin::default()));
    });
    let failed = server.app.record::<bevy_wonder::rules::RuleFailed>();
    server.save("a.wasm", costly_module());
    let error = failed.take().remove(0).error.to_string();
    let reason = "it is too large: compiling it takes more than";
    assert!(error.starts_with(reason), "{error}");

    let refused = server.app.record::<TradeRefused>();
    let ash = server.app.join("ash");
    let too_young = server.app.give(ash, "pidgey level=2");
    server.app.send(TradeRequest::submit(ash, too_young));
    assert!(matches!(refused.take()[0].reason, Refusal::Rule(_)));
}

#[test]
#[cfg(feature = "cli")]
fn a_rule_runs_in_one_gibibyte_of_address_space() {
    let output = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -v 1048576 && exec "$0" rules check "$1""#])
        .args([env!("CARGO_BIN_EXE_wonder"), "examples/rules/placement.wat"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}
