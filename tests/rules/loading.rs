//! What is refused before it can run, and with which words.

use bevy_wonder::rules::*;

use crate::support::*;

fn refusal(file: impl AsRef<[u8]>) -> RuleError {
    RuleModule::compile(file.as_ref()).unwrap_err()
}

#[test]
fn text_as_editors_save_it_is_the_same_module() {
    let hash = compile(PLACEMENT).hash();
    let utf16 = "\u{feff}".encode_utf16().chain(PLACEMENT.encode_utf16());
    for file in [
        format!("\u{feff}{PLACEMENT}").into_bytes(),
        PLACEMENT.replace('\n', "\r\n").into_bytes(),
        format!("\n\n;; règle\n{PLACEMENT}\n\n").into_bytes(),
        utf16.flat_map(u16::to_le_bytes).collect(),
        wat::parse_str(PLACEMENT).unwrap(),
    ] {
        assert_eq!(RuleModule::compile(&file).unwrap().hash(), hash);
    }
    assert_ne!(
        compile(&PLACEMENT.replace("const 30", "const 31")).hash(),
        hash
    );
}

#[test]
fn the_hash_is_the_start_of_the_binary_s_blake3() {
    let binary = wat::parse_str(PLACEMENT).unwrap();
    let hash = RuleModule::compile(&binary).unwrap().hash();
    assert_eq!(hash.to_string(), blake3::hash(&binary).to_hex()[..32]);
}

#[test]
fn a_syntax_error_has_its_line() {
    let error = refusal("(module\n  (func\n    (i32.konst 1)))").to_string();
    assert!(error.ends_with("at line 3:6"), "{error}");
}

#[test]
fn what_is_not_a_module_is_refused() {
    for file in [
        &b""[..],
        b"\0asm",
        b"\0asm\x0d\0\x01\0",
        b"\x89PNG\r\n",
        b"fn main() {}",
    ] {
        assert_eq!(refusal(file).code(), "invalid", "{file:?}");
    }
}

#[test]
fn imports_are_refused_by_name_and_the_name_stays_text() {
    let error = refusal(r#"(module (import "wasi" "fd_write\1b[2J\n" (func)))"#);
    assert_eq!(error, RuleError::Import("wasi.fd_write\x1b[2J\n".into()));
    assert!(error.to_string().contains(r"`wasi.fd_write\u{1b}[2J\n`"));
    assert_eq!(
        refusal(r#"(module (import "env" "memory" (memory 1)))"#).code(),
        "import"
    );
}

#[test]
fn each_missing_or_mistyped_export_is_named() {
    let good = constant(1.0);
    for (bad, named) in [
        (good.replace(r#""memory""#, r#""ram""#), "`memory`"),
        (good.replace("wonder_abi", "abi"), "wonder_abi() -> i32"),
        (
            good.replace("wonder_alloc", "alloc"),
            "wonder_alloc(i32) -> i32",
        ),
        (
            good.replace("wonder_score", "score"),
            "`wonder_score` or `wonder_judge`",
        ),
        (
            module(r#"(func (export "wonder_score"))"#),
            "wonder_score(i32, i32)",
        ),
        (
            module(r#"(global (export "wonder_judge") i32 (i32.const 0))"#),
            "wonder_judge(i32)",
        ),
        (
            scoring_with(r#"(func (export "wonder_attributes"))"#, ""),
            "wonder_attributes()",
        ),
    ] {
        let error = refusal(bad);
        assert!(
            error.code() == "export" && error.to_string().contains(named),
            "{error}"
        );
    }
}

#[test]
fn another_abi_version_is_named_before_its_exports_are_missed() {
    let future = module("").replace("(i32.const 1))", "(i32.const 3))");
    assert_eq!(refusal(future), RuleError::Abi(3));
}

#[test]
fn features_that_keep_state_or_differ_by_processor_are_refused() {
    let zeros = "(v128.const i64x2 0 0)";
    for (rest, body) in [
        ("", format!("(drop (f32x4.relaxed_min {zeros} {zeros}))")),
        (
            "(table 1 funcref)",
            "(table.set (i32.const 0) (ref.null func))".into(),
        ),
        (
            "(table 2 funcref)",
            "(table.copy (i32.const 0) (i32.const 1) (i32.const 1))".into(),
        ),
        (r#"(data $once "x")"#, "(data.drop $once)".into()),
        ("(memory 1)", String::new()),
        ("", "(drop (i32.atomic.load (i32.const 0)))".into()),
    ] {
        assert_eq!(
            refusal(scoring_with(rest, &body)).code(),
            "invalid",
            "{rest} {body}"
        );
    }
}

#[test]
fn sizes_are_limited_before_the_compiler_starts() {
    let many_locals = format!(
        "(func (local {}) {})",
        "i64 ".repeat(5000),
        "nop ".repeat(5000)
    );
    for rest in [
        " ".repeat(RuleModule::MAX_BYTES),
        "(func)".repeat(4001),
        "(global i32 (i32.const 0))".repeat(65),
        format!("(func (param {}))", "i32 ".repeat(33)),
        many_locals,
        format!("(func {})", "nop ".repeat(65_536)),
        format!("(func {} {})", "loop ".repeat(1000), "end ".repeat(1000)),
        format!("(func (br_table {} (i32.const 0)))", "0 ".repeat(20_002)),
        "(table 10001 funcref)".into(),
    ] {
        assert_eq!(
            refusal(scoring_with(&rest, "")).code(),
            "too_large",
            "{rest:.40}"
        );
    }
    let memory = |pages| constant(1.0).replace(r#""memory") 1"#, &format!(r#""memory") {pages}"#));
    assert_eq!(run(&memory(128)), Ok(Some(1.0)));
    assert_eq!(refusal(memory(129)), RuleError::Memory);
}

#[test]
fn code_that_runs_while_loading_is_on_fuel_too() {
    let start = format!("(func $start {LOOP}) (start $start)");
    assert_eq!(refusal(scoring_with(&start, "")), RuleError::CallFuel);
    let abi = constant(1.0).replace(
        "(result i32) (i32.const 1))",
        &format!("(result i32) {LOOP} (i32.const 1))"),
    );
    assert_eq!(refusal(abi), RuleError::CallFuel);
}

#[test]
fn the_list_of_attributes_is_checked() {
    let asking = |text: &str, address: u64, length: u64| {
        let span = address | length << 32;
        let rest = format!(
            r#"(data (i32.const 0) "{text}")
            (func (export "wonder_attributes") (result i64) (i64.const {span}))"#
        );
        RuleModule::compile(scoring_with(&rest, "").as_bytes())
    };
    let module = asking(r"win rate\r\ndays\n", 0, 15).unwrap();
    assert!(module.attributes().eq(["win rate", "days"]));
    for bad in [
        asking(&r"a\n".repeat(33), 0, 66),
        asking(r"\ff", 0, 1),
        asking("", 65_536, 1),
        asking("", u32::MAX.into(), u32::MAX.into()),
    ] {
        assert_eq!(bad.unwrap_err().code(), "answer");
    }
}
